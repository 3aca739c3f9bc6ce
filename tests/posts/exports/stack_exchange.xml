<?xml version="1.0" encoding="utf-8"?>
<posts>
  <row Id="1" PostTypeId="1" CreationDate="2024-05-02T08:00:00.000" Title="Frost again" Body="&lt;p&gt;in May&lt;/p&gt;&#xA;" OwnerUserId="annlee" LastEditorUserId="7" />
  <row Id="2" PostTypeId="5" CreationDate="2024-05-02T08:01:00.000" Body="&lt;p&gt;Frost is ice on plants.&lt;/p&gt;" OwnerUserId="7" />
  <row Id="3" PostTypeId="2" ParentId="1" CreationDate="2024-05-02T08:02:00.000" Body="&lt;p&gt;Cover the beans&lt;/p&gt;" OwnerUserId="bochen" />
</posts>
