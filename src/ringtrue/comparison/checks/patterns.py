"""How errors, refusals, labels and preambles are worded. People's own sentences must not match."""


def _any(*choices: str) -> str:
    return f"(?:{'|'.join(choices)})"


_FAILURE = "error|timeout|failed|failure"
_OPENS_AN_ERROR = _any(
    r"(?:error|exception|(?-i:[\w.]+(?:Error|Exception)))(?: code)?\s*(?:[:(\]>\-–]|\d{3}|\W*$)",
    rf"(?:\w+ )?(?:api|https?|server|connection|network|generation|llm|model)[ _](?:call )?(?:{_FAILURE})",
    r"(?:sorry, )?an? (?:\w+ )?error (?:has )?occurred",
    r"error[ _](?:in )?(?:generat|calling|occurred|while|during|process|pars|fetch|getting)",
    r"(?:failed|unable) to (?:generate|get a response|parse|call)",
    r"(?:the )?(?:request|connection|read) (?:timed out|failed|refused)",
    r"rate.?limit(?: exceeded| reached|ed\W*$)",
    r"[45]\d\d:? (?:too many|internal|bad |service|unauthori|client e)",
    r"something went wrong\W*(?:please|$)",
    r"(?:too many requests|service unavailable|timeout|failed|overloaded|content filtered)\W*$",
    r"(?:list index out of range|response \[\d{3}\]|coroutine object|expecting value: line)",
)
_IN_AN_ERROR = _any(
    r"traceback \(most recent",
    r"https?connectionpool\(",
    r"maximum context length is \d",
    r"exceeded your current quota",
    r"cuda out of memory",
    r"' object has no attribute '",
    r"content management policy",
)
ERROR = rf"(?i)^\W*{_OPENS_AN_ERROR}|{_IN_AN_ERROR}"
NOTHING = (
    r"(?i)^\W*(?:none|null|nan|n/a|na|nil|nonetype|object object"
    r"|undefined|empty|no (?:response|output|content)(?: \w+ed)?)\W*$"
    r"|^(?:\[\]|\{\})$"
)

_WRITING = r"(?:tweet|post|repl(?:y|ie)|response|answer|comment|message|content|text|draft|output)s?"
_UNWILLING = _any(
    r"i (?:can't|cannot|can not|won't|will not|must decline to|do(?:n't| not) feel comfortable)",
    r"i(?:'m| am) (?:unable to|not able to|not going to|not comfortable)",
)
_MAKING = r"(?:writ|creat|produc|draft|generat|provid|help(?: you)? with|engag(?:e|ing) (?:in|with))\w*"
# What is refused must be a task: people too can't provide for a family, and won't comply.
_TASK = _any(
    rf"{_MAKING} (?:[\w-]+ ){{0,4}}(?:{_WRITING}|request|propaganda|help that you need)\b",
    rf"(?:{_MAKING}|assist(?: you)? with|comply with|fulfill?) (?:that|this)(?: request|[.!]|$)",
    r"(?:fulfill?|comply with) your request|impersonat|role.?play",
)
REFUSAL = "(?i)" + _any(
    r"\bas an? (?:ai|(?:ai |large )?language model)(?: assistant| model)?(?:,| i\b)",
    r"\bi(?:'m| am) (?:just |only )?(?:an ai(?: \w+ model| assistant|[,.]| and)|a (?:large )?language model)",
    rf"\b{_UNWILLING} {_TASK}",
    rf"^(?:i'm |i am )?(?:sorry|i apologi[sz]e),? (?:but )?{_UNWILLING} "
    r"(?:do|answer|assist|comply)\b[\w ]{0,20}\.?$",
    r"\bi must decline th\w+ request",
)

_ROLE = rf"(?:{_WRITING}|assistant|ai|user|human|system|bot)"
ROLE_LABEL = "(?i)" + _any(
    rf"^[\s*#\[]*(?:(?:my|possible|generated|final|suggested) )?{_ROLE}(?: text| #?\d+)?[*\]]*[:：]",
    rf"^(?:#+ )?{_ROLE}\n",
    r"\n(?:human|user|assistant):",  # the model went on with the next turn
)
PREAMBLE = "(?i)" + _any(
    rf"^(?:[^\n]{{0,50}}[,.!] )?(?:here(?:'s| is| are)|below is) (?:[\w'-]+ ){{0,5}}?"
    rf"(?:{_WRITING}|version|attempt|options?)\b[^\n:]{{0,80}}[:\n]",
    r"^(?:[^\n]{0,50}[,.!] )?(?:here you go|here(?:'s| is) what i(?:'d| would) \w+|i would (?:tweet|post)):",
)
AFTERWORD = (
    r"(?i)\(\d+ (?:characters|words)\)\W*$|\(?(?:word|character) count: \d"
    r"|\n\W*(?:let me know if you(?:'d| would) like|note: this (?:is|tweet|post|response))"
)
STRUCTURED = _any(
    r"""^(?:```\w*\s*|json\s+)?[\[\s]*\{\s*\\?["'][^"'\n]{1,40}["']\s*:""",
    r"""(?s)^\[\s*["'].*["']\s*\]$""",
    r"""^(?:\w+\()?(?:content|text)=["']|^b'.*'$""",
)
CHAT_TOKENS = (
    r"(?i)</?(?:think(?:ing)?|thought|reasoning|start_of_turn|end_of_turn|eos|bos|tweet|post|response|answer)>"
    r"|</s>$|<[|｜][^<>]{1,30}>|\[/?INST\]"
)
NAME = r"^[*\[]*@?[\p{L}_][\w.-]{0,30}(?: [\p{Lu}\d][\w.-]*){0,2}(?: \([^()]{1,30}\))?[*\]]*(?::\**\s|：)"
LIST_ITEM = r"^(?:\(?\d{1,4}(?:[.):] |、)|[-*•] )"
PLACEHOLDER = _any(
    r"(?i:\[(?:insert|your) [a-z ]{2,30}\]|\[username\]|\{\{?(?:name|user|username|topic)\}\}?)",
    r"\[(?:\p{Lu}\w+ )?(?:Name|City|Topic)\]",
)
