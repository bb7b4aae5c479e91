"""Lists the words that sentences need and commands rarely hold unquoted, by their role."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# One of these makes a sentence: determiners, pronouns, question words, adverbs, small talk.
FUNCTION_WORDS = words("""
    the an this that these those my our your his her their its whose another every each either
    neither such several both me we us you he she him they them it myself ourselves itself yourself
    everything something anything nothing everyone someone anyone everybody somebody anybody
    everywhere somewhere anywhere whatever whichever whoever whenever wherever what why how when
    where which who whom whether because although though unless while if than not never always still
    again already anymore just really very too quite also maybe perhaps probably actually instead
    here there ago earlier later lately recently yesterday tonight tomorrow twice sometimes often
    somehow anyway anyways away ahead enough much many else please thanks thank sorry okay hey hmm
    oops yeah yep nope sure wow ugh damn lol whats whys hows wheres whos thats theres im ive youre
    theyre lets pls plz plox thx wtf idk btw asap rn ur abt bc cuz coz smth sth wat wut wht whay
    wich teh hte tha thsi taht tehse waht hwo hwy wehre wehn agian stil plese pleae above below
""")

# Finite verbs, which have a subject: the program is being talked about.
VERBS = words("""
    is are was were be been being has have had does did can could should would will shall might must
    may isnt arent wasnt werent hasnt havent hadnt doesnt dont didnt cant cannot couldnt shouldnt
    wouldnt wont aint dosent doesent dosnt iz gonna wanna gotta keeps kept seems seemed says said
    shows showed looks looked gives gave gets got takes took goes went gone comes came makes made
    needs need wants want fails hangs hung crashes dies died breaks broke works worked returns
    returned throws threw complains refuses drops stops starts exits happens happened means thinks
    tells told prints printed eats ate sucks feels felt appears lost ran became becomes freezes
    froze ignores rejects denies asks spikes leaks restarts finds sees saw knows blew fell grew
    grows fills hits hogs lags stalls flaps timed wrote sent
""")

# How things go wrong, and what a request picks out. These can be a pattern or an option's value.
DESCRIPTIONS = words("""
    broken failed failing crashed crashing crashlooping hanging stuck slow slower slowly slowest
    dead dying wrong weird strange odd flaky flapping busted borked unreachable unavailable
    unresponsive unhealthy refused rejected denied expired missing killed oomkilled leaking frozen
    spiking eating hogging using taking giving getting going doing showing saying throwing returning
    working looking acting happening causing dropping timing restarting responding listening
    complaining filling growing needed required exceeded corrupted corrupt vanished disappeared
    biggest largest smallest oldest newest longest highest lowest heaviest busiest fastest worst
    bigger larger smaller older newer longer shorter higher faster quicker better worse simpler
    deeper huge most least fewer recent unused useless leftover zombie zombies defunct suspicious
    locked blocked throttled evicted exited stopped changed degraded saturated exhausted notready
    laggy sluggish messy held forever mismatch deadlock outage oom spike skew conflict conflicts
    mistake syntax terrible awful risky errored runaway dangling stuff things thing ones sense
""")

# These tie two things together, so they make a sentence when a word follows.
CONNECTIVES = words("""
    a i in on at to of for from with without within by about into onto over under between through
    across after before since until during against around behind inside outside near per among like
    as and or but so then nor vs versus all any some no other only same out off
""")

# A weak clue each: fine as a name, but at home in a request.
QUALIFIERS = words("""
    up down back now today old new big large small high low full empty bad good fine great long last
    first next previous latest current more less few one two three right left stale idle busy wide
    verbose free open pending running ready alive duplicate duplicates orphan orphaned do am nobody
    work job luck morning night week hour hours minutes mins seconds secs days times
""")

# Fine names for a file, but not for a package, a branch or a service.
ERROR_NOUNS = words("error errors problem problems failure failures warnings question loop drift")

# What a program is said to have met with, as in `git clone timeout`. Fine to look up or to name.
SYMPTOMS = words("""
    timeout timeouts lag latency loss stalled unexpected forbidden unauthorized invalid unknown
    empty findings vulnerabilities exception segfault panic crash hang nxdomain servfail eof
    sealed offline unsupported deprecated overloaded disconnected aborted interrupted truncated
    unable handshake traceback stacktrace noauth partial overlap overflow corruption exhaustion
    contention starvation pressure churn storm regression incompatible malformed unresolved
    untrusted unrecognized insufficient incorrect inconsistent intermittent
""")

# The same in two words, of which neither says it alone.
SYMPTOM_PAIRS = frozenset(
    tuple(pair.split("_"))
    for pair in words("""
        rate_limit rate_limited cache_miss connection_reset connection_closed bad_gateway
        bad_request split_brain read_only disk_quota core_dump cold_start
    """)
)

# Before a number, these quote how something ended: `curl error 60`.
CODES = words("error errno code exit err http signal")

# After a topic, these say how it is: `memory full`.
STATES = words("full high low down empty bad")

# What engineers ask about.
TOPICS = words("""
    error errors issue issues problem problems failure failures warnings bug bugs cause reason
    question commits region cost incident alert alerts latency traffic load usage space disk memory
    ram cpu leak process processes procs pod pods container containers node nodes cluster server
    servers service services port ports connection connections requests queries files folder folders
    directory directories logs lines output results details detail info status version size
    permission permissions credentials creds cert certs certificate config configs settings changes
    deploy deploys deployment deployments rollout database db workers users sessions jobs timeouts
    vars variables access health daemon setup command commands zone options help
""")

# How a request begins. None of these is a mistyped program.
REQUESTS = words("""
    show list get give tell check fix explain describe summarize summarise analyze analyse debug
    investigate diagnose compare count restart start stop delete remove create add run try use look
    help search scan read write edit update upgrade rollback roll scale drain clean print display
    fetch pull push put keep take turn move copy send save load build retry undo redo say see hi
    hello ok yes got let set dump plot trace verify inspect review monitor
""")

# French, Spanish, Portuguese, Italian, German, Dutch, Nordic, Polish, Turkish and Indonesian, and
# Hindi in Latin letters. Words with accents, and other scripts, need no list.
FOREIGN = words("""
    les une des est sont pas pourquoi quoi quel quelle que qui dans sur avec pour mes ces cette tous
    tout tres trop lent marche fonctionne plante depuis moi sans mais
    los las una del por para porque como cual donde cuando esta estan este esto muy todos
    funciona falla arranca responde lento sigue tiene hay pero
    nao uma meu minha dos qual onde isso muito sem caiu
    non perche che della sono questo molto gli tutti funziona
    der das den dem ein eine einen ist sind nicht kein keine warum wieso wie wer und oder mit von
    auf mein meine alle bitte geht startet funktioniert langsam kaputt mehr immer sehr wird
    het een niet geen waarom hoe werkt mijn zijn
    inte ikke och varfor hvorfor fungerar virker
    nie jest dlaczego czemu dziala jak sie czy
    neden niye nasil calismiyor icin
    tidak kenapa mengapa bisa yang
    nahi nahin kyun kyu kya kaise hai raha karo
""")

# Their short words are also abbreviations in commands, so each is a weak clue.
FOREIGN_SHORT = words("le la de du ne se ce il el es en un lo mi os em da di zu im die mon con")

# Within a run of Chinese, Japanese, Korean or Thai, these ask, request or complain.
SPACELESS_CUES = words("""
    什么 什麼 怎么 怎麼 怎样 怎樣 为何 為何 为啥 如何 是否 多少 哪 啥 吗 嗎 呢 帮我 幫我 请问 請問
    解释 解釋 看看 一下 太慢 很慢 好慢 不了 报错 報錯 ？
    なぜ どう ですか ますか 教えて 遅い 왜 어떻게 뭐야 ทำไม อะไร
""")
SPACELESS_ENDINGS = ("吗", "嗎", "呢", "？", "ですか", "ますか")

# Alone after `mkdir` or `cat`, these are a file's name.
LONE_NAMES = words("missing stuff things made ran sent later recent unused huge changed stopped")

# Names that people give to files and environments, whatever their ending or other meaning.
NAMES = words("""
    foo bar baz qux src source dest dst dir file target test tests docs build dist tmp temp lib bin
    notes todo readme changelog input app data main master dev prod staging testing logging billing
    monitoring networking routing autoscaling pricing messaging streaming tracing binding
    rolebinding clusterrolebinding mapping string spring setting managed shared installed outdated
    embed speed seed feed established memcached keepalived named tuned resolved unmanaged advanced
    syslog apply reply nightly daily weekly family assembly
""")

# What people say alone to an assistant, besides the words above.
ONE_WORD_REPLIES = words("""
    continue proceed resume repeat elaborate expand shorten clarify simplify rephrase translate
    summary recap overview report postmortem timeline evidence example examples alternatives
    recommend suggest advice ideas thoughts opinion triage troubleshoot mitigate escalate revert
    confirm confirmed approve approved cancel ignore forget nevermind correct exactly indeed agreed
    perfect awesome excellent cheers understood interesting seriously evening goodbye finished
    impact metrics traces events network storage performance security uptime
    kubernetes postgres postgresql elasticsearch prometheus grafana ingress gateway firewall
    bonjour gracias obrigado pourquoi continuer weiter
""")

ALL = (
    *(
        FUNCTION_WORDS,
        VERBS,
        DESCRIPTIONS,
        CONNECTIVES,
        QUALIFIERS,
        ERROR_NOUNS,
        SYMPTOMS,
        TOPICS,
        REQUESTS,
    ),
    *(FOREIGN, NAMES, ONE_WORD_REPLIES),
)
