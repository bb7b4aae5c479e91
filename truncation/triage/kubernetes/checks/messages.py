"""Puts the messages of the kubelet, the runtime and the API server into plain words."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from truncation.triage.evidence import shortened

_MAX_MESSAGE_CHARS, _MAX_QUOTED_CHARS = 2_000, 180


class Rule(NamedTuple):
    pattern: str
    words: str  # with \1 for what the pattern caught
    example: str
    fault_of: Literal["workload", "node", "namespace", "unknown"] = "workload"

    @property
    def vagueness(self) -> int:
        """A message that names a cause has none."""
        return 2 if self.fault_of == "unknown" else 1 if self.words == _PULL else 0


_PULL = "cannot pull its image"
_PULLING = r"(?:pull|resolve reference).*?"

# The first that matches wins.
RULES = (
    # Admission
    Rule(r'exceeded quota: ([^,]+), requested: ([^=]+)=([^,]+)\S* '
         r'used: [^=]+=([^,]+)\S* limited: [^=]+=([^,\s]+)',
         r"its quota \1 is used up: \2 stands at \4 of \5, and a new pod needs \3",
         "exceeded quota: q, requested: pods=1, used: pods=4, limited: pods=4", "namespace"),
    Rule(r"failed quota: ([^:]+): must specify ([\w.,/-]+)",
         r"its quota \1 refuses pods that do not state \2",
         "failed quota: q: must specify limits.cpu for: app", "namespace"),
    Rule(r'serviceaccount "([^"]+)" not found', r"its service account \1 does not exist",
         'error looking up service account a/b: serviceaccount "b" not found'),
    Rule(r"((?:maximum|minimum) \S+ usage per \w+ is [^\]]+|\S+ max limit to request ratio [^\]]+)",
         r"a LimitRange refuses its pods: \1",
         "maximum cpu usage per Container is 1, but limit is 2"),
    Rule(r'violates PodSecurity "([^"]+)": ([^(]*\w)', r"pod security \1 refuses its pods: \2",
         'violates PodSecurity "baseline:latest": privileged (container "a" must not)'),
    Rule(r'failed calling webhook "([^"]+)"', r"the admission webhook \1 does not answer",
         'failed calling webhook "a.b": Post "https://a.b.svc:443/": EOF', "namespace"),
    Rule(r'(admission webhook|ValidatingAdmissionPolicy) ["\']([^"\']+)["\']'
         r'.* denied (?:the )?request:? ?(.*)',
         r"the \1 \2 refuses its pods: \3", 'admission webhook "a" denied the request: no'),
    Rule(r"no (PriorityClass) with name (\S+) was found", r"its \1 \2 does not exist",
         "no PriorityClass with name top was found"),
    Rule(r'(RuntimeClass) "([^"]+)" not found', r"its \1 \2 does not exist",
         'pod rejected: RuntimeClass "gvisor" not found'),
    Rule(r"because it is being terminated", "it is being deleted, and admits nothing new",
         "unable to create new content in namespace a because it is being terminated", "namespace"),
    # Images
    Rule(r"InvalidImageName|invalid reference format|couldn't parse image",
         "its image's name is not valid", "couldn't parse image name \"A\""),
    Rule(r"ErrImageNeverPull|not present with pull policy of Never",
         "its image is not on the node, and its pull policy is Never", "Error: ErrImageNeverPull"),
    Rule(rf"{_PULLING}lookup ([\w.-]+)", rf"{_PULL}: the registry's name \1 does not resolve",
         "Failed to pull image: dial tcp: lookup r.example: no such host"),
    Rule(rf"{_PULLING}(?:toomanyrequests|429 Too Many|rate limit)",
         f"{_PULL}: the registry limits its rate", "Failed to pull image: 429 Too Many Requests"),
    Rule(rf"{_PULLING}no match(?:ing manifest)? for ",
         f"{_PULL}: it is not built for this platform",
         "Failed to pull image: no match for platform in manifest: not found"),
    Rule(rf"{_PULLING}(?:[Uu]nauthorized|denied|403 Forbidden|authoriz|no basic auth)",
         f"{_PULL}: the registry denies access, so the name or the pull secret is wrong",
         "Failed to pull image: 401 Unauthorized"),
    Rule(rf"{_PULLING}(?:not found|NotFound|manifest unknown)",
         f"{_PULL}: the registry has no such image or tag", "Failed to pull image: a:b: not found"),
    Rule(rf"{_PULLING}(?:x509|tls: |HTTP response to HTTPS)", f"{_PULL}: TLS to the registry fails",
         "Failed to pull image: x509: certificate signed by unknown authority"),
    Rule(rf"{_PULLING}dial tcp", f"{_PULL}: the registry cannot be reached",
         "Failed to pull image: dial tcp 192.0.2.1:443: i/o timeout"),
    Rule(r"image pull secrets \(([^)]*)\)", r"its image pull secret \1 does not exist",
         "Unable to retrieve some image pull secrets (key); attempting to pull"),
    # References
    Rule(r'(?i:(secret|configmap|persistentvolumeclaim))s? "([^"]+)" not found',
         r'the \1 "\2" that it needs does not exist', 'Error: secret "db" not found'),
    Rule(r"couldn't find key (\S+) in (\w+) (\S+)", r"the \2 \3 has no key \1",
         "couldn't find key url in ConfigMap a/b"),
    Rule(r"references non-existent (config|secret) key: (\S+)",
         r"a volume names the \1 key \2, which does not exist",
         "configmap references non-existent config key: a"),
    # Starting a container
    Rule(r"OOM-killed|memory limit too low|Minimum memory limit",
         "is killed for lack of memory (OOM) as it starts: its memory limit is too low",
         "container init was OOM-killed (memory limit too low?)"),
    Rule(r'exec: \\?"([^"\\]+)\\?": .*?(not found|no such file|permission denied)',
         r"its command \1 cannot be run: \2", 'exec: "go": executable file not found in $PATH'),
    Rule(r"exec format error", "its image is built for another platform",
         "exec /app: exec format error"),
    Rule(r"has runAsNonRoot and image", "it must not run as root, and its image would",
         "container has runAsNonRoot and image will run as root"),
    Rule(r"(PostStart) ?[Hh]ook", r"its \1 hook fails", "PostStartHook failed"),
    Rule(r'is forbidden: User "([^"]+)" cannot (\w+) resource "([^"]+)"',
         r"RBAC does not let \1 \2 \3", 'pods is forbidden: User "a" cannot list resource "pods"'),
    # Volumes
    Rule(r'Multi-Attach error for volume "([^"]+)"', r"its volume \1 is attached to another node",
         'Multi-Attach error for volume "a" Volume is already used by pod(s) b'),
    Rule(r"hostPath type check failed: (.*)", r"its host path cannot be mounted: \1",
         "hostPath type check failed: /a is not a directory"),
    Rule(r'(?:MountVolume|AttachVolume|MapVolume)\.\w+ failed for volume "([^"]+)" ?: (.*)',
         r"its volume \1 cannot be mounted: \2", 'MountVolume.SetUp failed for volume "a" : no'),
    # Evictions
    Rule(r"ephemeral local storage usage exceeds|exceeded its local ephemeral|Usage of EmptyDir",
         "is evicted for writing more to disk than its limit",
         "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi"),
    Rule(r"[Tt]he node was low on resource: ([\w-]+)", r"evicts pods, being low on \1",
         "The node was low on resource: memory.", "node"),
    Rule(r"[Nn]ode had condition: \[(\w+)", r"evicts pods, being under \1",
         "Pod was rejected: The node had condition: [DiskPressure].", "node"),
    # The node's own parts
    Rule(r"dial unix \S*?(containerd|crio|docker)[\w-]*\.sock",
         r"its container runtime, \1, is down",
         "dial unix /run/containerd/containerd.sock: connect: no such file", "node"),
    Rule(r"no IP addresses available|failed to (?:assign|allocate) (?:an IP|for range)",
         "it has no IP address left for pods", "no IP addresses available in range set", "node"),
    Rule(r"failed to setup network for sandbox|NetworkPluginNotReady|cni plugin not init",
         "its network plugin (CNI) fails", "failed to setup network for sandbox", "node"),
    Rule(r"(?:sandbox|pull|create).*no space left on device", "its disk is full",
         "Failed to pull image: write /a: no space left on device", "node"),
    Rule(r"ErrImagePull|ImagePullBackOff|(?:Failed to pull|Back-off pulling) image", _PULL,
         'Back-off pulling image "a"'),
)  # fmt: skip


@lru_cache(1_000)
def explain(message: str) -> Rule:
    """Returns the rule for a message, with its words filled in. An unknown one is quoted."""
    message = " ".join(message[:_MAX_MESSAGE_CHARS].split())
    for rule in RULES:
        if found := re.search(rule.pattern, message):
            return rule._replace(words=found.expand(rule.words))
    return Rule("", f'"{shortened(message, _MAX_QUOTED_CHARS)}"', "", "unknown")
