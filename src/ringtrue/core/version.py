"""The release, and the version of the layout of what it stores."""

VERSION = "0.3.0"
FORMAT_VERSION = 1
