"""The log formats that are known by name, as data. The tests read every example.

To add one, add a row. JSON lines, logfmt and CSV need none, nor does most other text: their fields
are known by name and by value (`roles.py`, `inference/`). A row gives fields better names, and says
what no sample can, such as the unit of a duration.
"""

from truncation.records.log_format import LogFormat

# What a tool puts before each line of the logs that it gathers.
PREFIXES = (
    LogFormat(
        "kubectl --prefix",
        "[pod/{source}] {message}",
        "[pod/api-7d9f8b6c5-njg7t/app] started",
        wraps=True,
    ),
    LogFormat(
        "docker compose",
        "{source} | {message}",
        "api-1  | started",
        wraps=True,
        hint=r"[a-z][\w.@/-]* +\|(?: |$)|[\w.@/-]+ \| \d{4}-\S+Z ",
    ),
    LogFormat(
        "stern",
        "{source} {container} {message}",
        "api-7d9f8b6c5-njg7t app started",
        wraps=True,
        hint=r"[a-z][a-z\d.-]*-[b-df-hj-np-tv-z2-9]{5} [a-z][a-z\d-]* \S",
    ),
    LogFormat(
        "grep of several files",
        "{source}:{message}",
        "logs/api.log:started",
        wraps=True,
        hint=r"[\w./-]*(?:\.log|/log/)[\w./-]*:",
    ),
)

_CLF = '{client} {ident} {user} [{time}] "{request}" {status} {bytes}'
_COMBINED = _CLF + ' "{referer}" "{user_agent}"'
_TIME, _CLF_TIME = "2031-03-14T09:05:07.120Z", "14/Mar/2031:09:05:07 +0000"
_REQUEST = f'192.0.2.7 - - [{_CLF_TIME}] "GET /cart?id=7 HTTP/1.1" 502 157'
_BROWSER = '"-" "Mozilla/5.0 (X11; Linux)"'
_HAPROXY = "{client} [{time}] {frontend} {backend}/{upstream}"
_ELB = (
    "{time} {elb} {client} {upstream} {request_processing_time} {target_processing_time}"
    " {response_processing_time} {status} {target_status} {received_bytes} {bytes}"
    ' "{request}" "{user_agent}"{rest}'
)
_ELB_LINE = (
    f"{_TIME} app/shop/50dc6c49 192.0.2.7:2817 10.0.1.13:80 0.000 0.250 0.000 502 502 34 157"
    ' "GET https://shop.example:443/cart?id=7 HTTP/1.1" "curl/8.5.0" - -'
)

# The more particular stand first.
ACCESS_LOGS = (
    LogFormat(
        "ingress-nginx",
        _COMBINED + " {request_length} {request_time} [{service}] [{_}] {upstream}{rest}",
        f"{_REQUEST} {_BROWSER} 412 0.250 [shop-api-80] [] 10.0.1.13:80 157 0.249 502 9f2c",
        ("request_time", "s"),
    ),
    LogFormat(
        "Traefik",
        _COMBINED + ' {requests} "{router}" "{upstream}" {duration}',
        f'{_REQUEST} {_BROWSER} 41 "shop@docker" "http://10.0.1.13:80" 250ms',
        ("duration", "ms"),
        hint=r'.*" \d+ms$',
    ),
    LogFormat("combined (nginx, Apache)", _COMBINED + "{rest}", f"{_REQUEST} {_BROWSER}"),
    LogFormat("common (Apache, Tomcat)", _CLF + "{rest}", _REQUEST),
    LogFormat(
        "Apache, with virtual hosts",
        "{vhost} " + _COMBINED + "{rest}",
        f"shop.example:443 {_REQUEST} {_BROWSER}",
    ),
    LogFormat(
        "HAProxy",
        _HAPROXY + " {request_ms}/{queue_ms}/{connect_ms}/{response_ms}/{total_ms} {status} {bytes}"
        " {_} {_} {termination} {connections} {queues} {?{{{request_headers}}} ?}"
        '{?{{{response_headers}}} ?}"{request}"{rest}',
        "192.0.2.7:2817 [14/Mar/2031:09:05:07.120] www app/s1 0/0/1/249/250 502 157 - - SH--"
        ' 9/9/2/1/0 0/0 {shop.example} "GET /cart?id=7 HTTP/1.1"',
        ("total_ms", "ms"),
    ),
    LogFormat(
        "HAProxy, TCP",
        _HAPROXY
        + " {queue_ms}/{connect_ms}/{total_ms} {bytes} {termination} {connections} {queues}",
        "192.0.2.7:2817 [14/Mar/2031:09:05:07.120] db pg/s1 0/1/250 157 -- 9/9/2/1/0 0/0",
        ("total_ms", "ms"),
    ),
    LogFormat("AWS ALB", "{type} " + _ELB, f"https {_ELB_LINE}", ("target_processing_time", "s")),
    LogFormat("AWS Classic ELB", _ELB, _ELB_LINE, ("target_processing_time", "s")),
    LogFormat(
        "Amazon S3",
        '{owner} {bucket} [{time}] {client} {requester} {request_id} {operation} {key} "{request}"'
        ' {status} {error_code} {bytes} {object_size} {total_time} {turnaround_time} "{referer}"'
        ' "{user_agent}"{rest}',
        f"79a59df9 shop [{_CLF_TIME}] 192.0.2.7 - 3E57427F REST.GET.OBJECT cart"
        f' "GET /cart?id=7 HTTP/1.1" 502 InternalError 157 - 250 - {_BROWSER} -',
        ("total_time", "ms"),
    ),
    LogFormat(
        "Istio",
        '[{time}] "{request}" {status} {flags} {details} {termination} "{transport_failure}"'
        ' {received_bytes} {bytes} {duration} {upstream_time} "{forwarded_for}" "{user_agent}"'
        ' "{request_id}" "{authority}" "{upstream}" {cluster} {_} {_} {client}{rest}',
        f'[{_TIME}] "GET /cart?id=7 HTTP/1.1" 502 UC via_upstream - "-" 0 157 250 249 "-" "curl/8"'
        ' "9f2c" "shop" "10.0.1.13:80" outbound|80||shop 10.0.0.2:41 10.9.0.1:80 192.0.2.7:2817 -',
        ("duration", "ms"),
    ),
    LogFormat(
        "Envoy",
        '[{time}] "{request}" {status} {flags} {received_bytes} {bytes} {duration} {upstream_time}'
        ' "{client}" "{user_agent}" "{request_id}" "{authority}" "{upstream}"{rest}',
        f'[{_TIME}] "GET /cart?id=7 HTTP/1.1" 502 UC 0 157 250 249 "192.0.2.7" "curl/8" "9f2c"'
        ' "shop" "10.0.1.13:80"',
        ("duration", "ms"),
    ),
    LogFormat(
        "Squid",
        "{time} {elapsed} {client} {cache_result}/{status} {bytes} {method} {url} {user}"
        " {hierarchy}/{upstream} {content_type}{rest}",
        "1931245507.120    250 192.0.2.7 TCP_MISS/502 157 GET http://shop.example/cart?id=7 -"
        " HIER_DIRECT/10.0.1.13 text/html",
        ("elapsed", "ms"),
    ),
    LogFormat(
        "Gin",
        '[GIN] {time} | {status} | {latency} | {client} | {method} "{path}"{rest}',
        '[GIN] 2031/03/14 - 09:05:07 | 502 |       250ms |       192.0.2.7 | GET      "/cart?id=7"',
        ("latency", "ms"),
    ),
    LogFormat(
        "uWSGI",
        "[pid: {pid}|{_}: {_}|req: {_}] {client} ({user}) {{{_}}} [{time}] {method} {path}"
        " => generated {bytes} bytes in {msecs} msecs ({_} {status}){rest}",
        "[pid: 7|app: 0|req: 4/9] 192.0.2.7 () {34 vars in 412 bytes} [Fri Mar 14 09:05:07 2031]"
        " GET /cart?id=7 => generated 157 bytes in 250 msecs (HTTP/1.1 502) 2 headers in 79 bytes",
        ("msecs", "ms"),
    ),
)

_PROGRAM = "{program}{?[{pid}]?}: {message}"
APPLICATION_LOGS = (
    LogFormat(
        "Kubernetes container runtime",
        "{time} {stream} {tag} {message}",
        f"{_TIME} stderr F ERROR no rate",
        wraps=True,
        hint=r"\S+ std(?:out|err) [FP]\b",
    ),
    LogFormat(
        "JSON after --timestamps",
        "{time} {message}",
        f'{_TIME} {{"level": "error", "msg": "no rate"}}',
        wraps=True,
        hint=r'\d{4}-\S+ \{ ?"',
    ),
    LogFormat(
        "GitHub Actions",
        "{job}\t{step}\t{?\ufeff?}{time} {message}",
        f"build\tRun tests\t{_TIME} ERROR no rate",
        wraps=True,
    ),
    LogFormat(
        "syslog, RFC 5424",
        "<{pri}>1 {time} {host} {program} {procid} {message_id} {?-?}{?[{data}]?} {message}",
        f"<27>1 {_TIME} web1 shop 7 - - no rate",
        wraps=True,
    ),
    LogFormat(
        "klog",
        "{letter}{time} {pid} {location}] {message}",
        "E0314 09:05:07.120000       7 pay.go:41] no rate",
        hint=r"[IWEF]\d{4}",
    ),
    LogFormat(
        "nginx errors",
        "{time} [{level}] {pid}#{_}: {message}",
        "2031/03/14 09:05:07 [error] 7#7: no rate",
    ),
    LogFormat(
        "Apache errors",
        "[{time}] [{module}:{level}] [pid {pid}{?:tid {thread}?}] {?[client {client}] ?}{message}",
        "[Fri Mar 14 09:05:07.120000 2031] [proxy:error] [pid 7:tid 9] no rate",
    ),
    LogFormat(
        "PostgreSQL",
        "{time} [{pid}] {?{user}@{database} ?}{level}: {message}",
        "2031-03-14 09:05:07.120 UTC [7] app@shop ERROR:  no rate",
    ),
    LogFormat(
        "MySQL",
        "{time} {thread} [{level}] [MY-{code}] [{subsystem}] {message}",
        f"{_TIME} 7 [ERROR] [MY-010584] [Repl] no rate",
    ),
    LogFormat(
        "Redis",
        "{pid}:{role} {time} {mark} {message}",
        "7:M 14 Mar 2031 09:05:07.120 # ERROR no rate",
    ),
    LogFormat(
        "Spring Boot",
        "{time} {level} {pid} --- {?[{application}] ?}[{thread}] {logger} : {message}",
        f"{_TIME} ERROR 7 --- [shop] [  nio-exec-1] c.s.Cart     : no rate",
    ),
    LogFormat(
        "Logback and Log4j",
        "{time} [{thread}] {level} {logger} - {message}",
        "2031-03-14 09:05:07.120 [nio-exec-1] ERROR c.s.Cart - no rate",
    ),
    LogFormat(
        "Hadoop",
        "{time} {level} [{thread}] {logger}: {message}",
        "2031-03-14 09:05:07,120 ERROR [IPC Server 7] org.shop.Cart: no rate",
        hint=r".*?\] \w+\.[\w.$]+: ",
    ),
    LogFormat(
        "Python",
        "{time} - {logger} - {level} - {message}",
        "2031-03-14 09:05:07,120 - shop.cart - ERROR - no rate",
    ),
    LogFormat(
        "OpenStack",
        "{time} {pid} {level} {logger} {?[{context}] ?}{message}",
        "2031-03-14 09:05:07.120 7 ERROR shop.cart [req-9f2c - -] no rate",
        hint=r"\S+ \S+ \d+ [A-Z]+ \w+\.[\w.]+(?: |$)",
    ),
    LogFormat(
        "Ruby",
        "{_}, [{time} #{pid}] {level} -- {?{logger}?}: {message}",
        "E, [2031-03-14T09:05:07.120000 #7] ERROR -- : no rate",
    ),
    LogFormat(
        "Android",
        "{time} {pid} {thread} {level} {tag}: {message}",
        "03-14 09:05:07.120  1702  2395 E Cart: no rate",
        hint=r"\S+ \S+ +\d+ +\d+ [VDIWEF] ",
    ),
    LogFormat(
        "auditd",
        "{?node={host} ?}type={record_type} msg=audit({time}:{serial}): {message}",
        "type=USER_CMD msg=audit(1931245507.120:45): ERROR no rate",
    ),
    LogFormat(
        "syslog",
        "{?<{pri}>?}{time} {host} " + _PROGRAM,
        "Mar 14 09:05:07 web1 shop[7]: ERROR no rate",
        wraps=True,
        hint=r"(?:<\d+>)?(?:\w+ +\d+ \S+|\d\S+T\S+)"
        r" (?![A-Z]+ |(?i:info|warn|error|debug))\w[\w.-]* ",
    ),
)

FORMATS = (*ACCESS_LOGS, *APPLICATION_LOGS)
