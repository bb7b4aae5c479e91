"""Every setting, with its type, default and description.

The checks, the commented template and the reference in the docs are all derived from this file.
A `Meta` title names a format that `value_types.py` checks.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from shello.settings.presets import ApiName

FORMAT_VERSION = 1
PROVIDER_SUFFIX = "_config"
PROBE_SECONDS = 20
# At the top of a file these stand for keys in its provider's section.
SHORTHAND = {key: key for key in ("api_key", "base_url", "default_model", "models")}
SHORTHAND["model"] = "default_model"

Count = Annotated[int, Meta(ge=1)]
Dollars = Annotated[float, Meta(ge=0)]
Name = Annotated[str, Meta(title="name")]
ProviderName = Annotated[str, Meta(title="provider")]
Key = Annotated[str, Meta(title="key")]
Url = Annotated[str, Meta(title="url")]
UrlTemplate = Annotated[str, Meta(title="url_template")]
Variable = Annotated[str, Meta(title="variable")]
Headers = dict[
    Annotated[str, Meta(title="header_name")], Annotated[str, Meta(title="header_value")]
]
Pattern = Annotated[str, Meta(title="pattern")]

ChannelType = Literal["slack", "telegram", "webhook", "command"]
Effort = Literal["efficient", "balanced", "max"]
RoleName = Literal["leader", "implement", "verify", "research", "vision"]
OutputType = Literal["list", "search", "log", "test", "json", "install", "build", "default"]
ProbeTarget = Literal["host", "cluster"]
# Each has a row in shello/sources/registry.py.
SourceTypeName = Literal[
    "prometheus",
    "thanos",
    "mimir",
    "victoriametrics",
    "loki",
    "opensearch",
    "elasticsearch",
    "cloudwatch_logs",
    "cloudwatch_metrics",
    "jaeger",
    "alertmanager",
    "pagerduty",
    "searxng",
    "brave",
    "tavily",
]
Strategy = Literal["first_only", "last_only", "first_last"]


def section_name(provider: str | None) -> str:
    """Returns the key of a provider's section. Where no provider is named, it is OpenAI's."""
    return f"{provider or 'openai'}{PROVIDER_SUFFIX}"


def about(description: str, example: object = None) -> Meta:
    """Returns a setting's description, and its example for the template."""
    return Meta(description=description, examples=None if example is None else [example])


class ProviderConfig(Struct, frozen=True):
    """A `NAME_config` section."""

    provider_type: Annotated[
        ProviderName | None,
        about("The preset that it builds on. By default, the section's own name."),
    ] = None
    base_url: Annotated[Url | None, about("The API's address. By default, the preset's.")] = None
    default_model: Annotated[
        Name | None, about("The model to use. By default, the first of `models`.")
    ] = None
    models: Annotated[tuple[Name, ...], about("The models that /model offers.")] = ()
    api_key: Annotated[
        Key | None, about("The key in plain text. `shello setup` uses the keyring instead.")
    ] = None
    api_key_env: Annotated[
        Variable | None, about("The variable that holds the key. By default, the preset's.")
    ] = None
    headers: Annotated[
        Headers, about("Extra HTTP headers. `${NAME}` in a value reads a variable of yours.")
    ] = {}
    wire: Annotated[ApiName | None, about("The protocol to speak. By default, the preset's.")] = (
        None
    )
    context_window: Annotated[
        Count | None, about("Tokens that the model can read, if the server says more or nothing.")
    ] = None
    images: Annotated[bool, about("If false, the `vision` role describes images for it.")] = True
    max_output_tokens: Annotated[Count | None, about("The most tokens in one reply.")] = None
    timeout: Annotated[Count | None, about("Seconds of silence before a request fails.")] = None
    aws_region: Annotated[Name | None, about("Bedrock: the region.")] = None
    aws_profile: Annotated[Name | None, about("Bedrock: a profile in your AWS files.")] = None
    aws_access_key: Annotated[Key | None, about("Bedrock: an access key id.")] = None
    aws_secret_key: Annotated[Key | None, about("Bedrock: its secret key.")] = None


class OutputManagement(Struct, frozen=True):
    """The `output_management` section."""

    enabled: Annotated[
        bool, about("If false, output goes uncut up to `safety_limit`, still masked.")
    ] = True
    limits: Annotated[
        dict[OutputType, Count],
        about("Characters that the model gets, by type of output.", {"log": 15000, "list": 5000}),
    ] = {}
    strategies: Annotated[
        dict[OutputType, Strategy],
        about("Which end fills the room that the evidence leaves.", {"log": "last_only"}),
    ] = {}
    safety_limit: Annotated[
        Count, about("Characters that the model gets when `enabled` is false.")
    ] = 50_000


class CommandTrust(Struct, frozen=True):
    """The `command_trust` section."""

    enabled: Annotated[bool, about("If false, only `never` is checked.")] = True
    yolo_mode: Annotated[bool, about("Ask only before critical commands.")] = False
    approval_mode: Annotated[
        Literal["read_only", "user_driven", "ai_driven"],
        about("Who decides on a command that is not allowed: nobody, you, or the model."),
    ] = "user_driven"
    allowlist: Annotated[
        tuple[Pattern, ...] | None,
        about(
            "Commands that run without asking, in place of the built-in ones.",
            ["ls *", "git status"],
        ),
    ] = None
    also_allow: Annotated[
        tuple[Pattern, ...],
        about("Commands that run without asking, as well as those.", ["make test"]),
    ] = ()
    denylist: Annotated[
        tuple[Pattern, ...],
        about("Critical commands, as well as the built-in ones.", ["terraform apply*"]),
    ] = ()
    never: Annotated[
        tuple[Pattern, ...],
        about("Commands that no mode or approval can allow.", ["terraform destroy"]),
    ] = ()
    production: Annotated[
        tuple[Pattern, ...] | None,
        about("Names of production targets, in place of the built-in ones.", ["prod", "eu-1"]),
    ] = None


class McpServer(Struct, frozen=True):
    """One entry of `mcp_servers`."""

    command: Annotated[str | None, about("The program to start, for a stdio server.")] = None
    args: Annotated[tuple[str, ...], about("Its arguments.")] = ()
    env: Annotated[dict[str, str], about("Its variables.")] = {}
    url: Annotated[UrlTemplate | None, about("The address, for an HTTP server.")] = None
    headers: Annotated[dict[str, str], about("Its headers.")] = {}
    allow: Annotated[
        tuple[str, ...], about("Its tools that run without asking. `*` is a wildcard.")
    ] = ()
    timeout: Annotated[Count, about("Seconds that it gets to start, and for each call.")] = 60
    oauth_client_id: Annotated[str | None, about("If it does not register clients itself.")] = None
    oauth_client_secret: Annotated[str | None, about("That client's secret, if any.")] = None
    oauth_issuer: Annotated[str | None, about("The server that issued that client.")] = None
    oauth_port: Annotated[
        Count | None, about("The port in that client's `http://127.0.0.1:PORT/callback`.")
    ] = None
    oauth_scopes: Annotated[tuple[str, ...], about("Scopes, in place of those it suggests.")] = ()


class ChannelConfig(Struct, frozen=True):
    """One entry of `notify`."""

    type: Annotated[ChannelType, about("The kind of channel.")]
    url: Annotated[
        UrlTemplate | None, about("The webhook's address, or that of a Telegram API of your own.")
    ] = None
    headers: Annotated[Headers, about("Extra HTTP headers.")] = {}
    token: Annotated[str | None, about("Telegram: the bot's token.")] = None
    chat_id: Annotated[str | None, about("Telegram: the chat's number, or @NAME.")] = None
    command: Annotated[str | None, about("A shell line that gets the message on stdin.")] = None


# For each type of channel, the keys that it needs and those that it may have.
CHANNEL_KEYS = {
    "slack": (("url",), ("headers",)),
    "telegram": (("token", "chat_id"), ("url", "headers")),
    "webhook": (("url",), ("headers",)),
    "command": (("command",), ()),
}


class OwnLogFormat(Struct, frozen=True):
    """One entry of `log_formats`."""

    template: Annotated[str, about("A line, with `{name}` for each field.")]
    example: Annotated[str, about("A real line, which the template must match.")] = ""
    duration_unit: Annotated[
        Literal["ns", "us", "ms", "s"], about("The unit of `{duration}`, if it is a bare number.")
    ] = "ms"


class OwnProbe(Struct, frozen=True):
    """One entry of `probes`."""

    command: Annotated[str, about("A shell line that only reads.")]
    target: Annotated[ProbeTarget, about("What is being triaged when it runs.")] = "host"
    timeout: Annotated[Count, about("Seconds until it is stopped.")] = PROBE_SECONDS
    when: Annotated[str, about("A shell test. Where it fails, the probe is left out.")] = ""
    exit_codes: Annotated[tuple[int, ...], about("Those after which its output counts.")] = (0,)


class SourceConfig(Struct, frozen=True):
    """One entry of `sources`."""

    type: Annotated[SourceTypeName, about("The kind of service.")]
    url: Annotated[UrlTemplate | None, about("Its address, with any path before its API.")] = None
    description: Annotated[str, about("What it holds, for the model.")] = ""
    headers: Annotated[Headers, about("Extra HTTP headers.")] = {}
    token: Annotated[str, about("Its token. `shello setup` uses the keyring instead.")] = ""
    username: Annotated[str, about("The user, for basic authentication.")] = ""
    password: Annotated[str, about("That user's password.")] = ""
    tenant: Annotated[str, about("Sent as `X-Scope-OrgID`.")] = ""
    ca_file: Annotated[str, about("The certificates to trust, as a PEM file.")] = ""
    cert_file: Annotated[str, about("A client certificate, as a PEM file.")] = ""
    key_file: Annotated[str, about("Its key, unless that file has it too.")] = ""
    aws_region: Annotated[Name | None, about("Sign requests for AWS, in this region.")] = None
    aws_profile: Annotated[Name | None, about("A profile in your AWS files.")] = None
    timeout: Annotated[Count, about("Seconds that each request gets.")] = 30
    index: Annotated[str, about("The indices to search, unless a query names others.")] = "*"
    time_field: Annotated[str, about("Their time field. By default it is looked up.")] = ""
    log_groups: Annotated[tuple[Name, ...], about("The same, for CloudWatch Logs.")] = ()
    triage: Annotated[bool, about("Whether a live triage asks it.")] = True
    contexts: Annotated[tuple[Name, ...], about("The only clusters whose triage asks it.")] = ()
    probes: Annotated[
        dict[Name, str], about("Queries for triage, by name, with `{namespace}` or `{host}`.")
    ] = {}


class ModelRole(Struct, frozen=True):
    """One entry of `roles`."""

    model: Annotated[Name | None, about("By default, the provider's default model.")] = None
    provider: Annotated[ProviderName | None, about("By default, the current provider.")] = None


class Price(Struct, frozen=True):
    """One entry of `prices`."""

    input: Annotated[Dollars, about("Dollars for a million input tokens.")]
    output: Annotated[Dollars, about("Dollars for a million output tokens.")]
    cached: Annotated[
        Dollars | None, about("Dollars for a million cached tokens. By default, `input`.")
    ] = None


class SettingsDocument(Struct, frozen=True):
    """A settings file, apart from its `NAME_config` sections."""

    version: Annotated[Count, about("The format of this file.")] = FORMAT_VERSION
    provider: Annotated[
        ProviderName | None,
        about("The provider to start with. By default, the first with a model."),
    ] = None
    output_management: Annotated[
        OutputManagement, about("How much of a command's output the model reads.")
    ] = field(default_factory=OutputManagement)
    command_trust: Annotated[CommandTrust, about("Which commands run without asking.")] = field(
        default_factory=CommandTrust
    )
    cache_limit_mb: Annotated[Count, about("Megabytes of compressed output to keep.")] = 100
    keep_days: Annotated[
        int, Meta(ge=0), about("Days to keep a conversation after its last use. 0 is for ever.")
    ] = 90
    max_steps: Annotated[Count, about("The most model requests in one turn.")] = 40
    max_turn_tokens: Annotated[Count, about("The most tokens in one turn.")] = 1_000_000
    hidden_tools: Annotated[
        tuple[str, ...], about("Tools that the model is never offered.", ["TOOL"])
    ] = ()
    effort: Annotated[Effort, about("How readily a turn moves to the leader's model.")] = "balanced"
    roles: Annotated[
        dict[RoleName, Name | ModelRole],
        about(
            "A model for each role: a name on the current provider, or a provider and a model.",
            {"research": "MODEL", "leader": {"provider": "bedrock", "model": "MODEL"}},
        ),
    ] = {}
    mcp_servers: Annotated[
        dict[Name, McpServer],
        about(
            "MCP servers for the model. `${NAME}` in one reads a variable of yours.",
            {"metrics": {"command": "PROGRAM", "env": {"TOKEN": "${METRICS_TOKEN}"}}},
        ),
    ] = {}
    sources: Annotated[
        dict[Name, SourceConfig],
        about(
            "Services that answer read-only queries. `${NAME}` in one reads a variable of yours.",
            {"metrics": {"type": "prometheus", "url": "https://HOST", "token": "${TOKEN}"}},
        ),
    ] = {}
    notify: Annotated[
        dict[Name, ChannelConfig],
        about(
            "Channels that hear from every background job. `${NAME}` reads a variable of yours.",
            {"team": {"type": "slack", "url": "${SLACK_WEBHOOK}"}},
        ),
    ] = {}
    log_formats: Annotated[
        dict[Name, OwnLogFormat],
        about(
            "Log formats of your own, which are tried before all others.",
            {"till": {"template": "{time} ~ {level} ~ {till} ~ {message}"}},
        ),
    ] = {}
    probes: Annotated[
        dict[Name, OwnProbe],
        about(
            "Reads of your own, whose output triage examines too.",
            {"app-log": {"command": "tail -n 2000 /var/log/app.log"}},
        ),
    ] = {}
    prices: Annotated[
        dict[str, Price],
        about(
            "Prices by model, for /cost. Shello has none built in.",
            {"MODEL": {"input": 0, "output": 0}},
        ),
    ] = {}
