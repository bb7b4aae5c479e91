"""Finds the targets that a list of sources cannot express. Rules use these as `call NAME`."""

from collections.abc import Callable

from trust.gate.targets.functions import clouds, databases, hosts, kubernetes
from trust.gate.targets.lookup import TargetLookup

# Each returns a value, or several names with line breaks between, and may add to `lookup.hints`.
FUNCTIONS: dict[str, Callable[[TargetLookup], str]] = {
    "aws_key_owner": clouds.aws_key_owner,
    "current_context": kubernetes.current_context,
    "context_exists": kubernetes.context_exists,
    "docker_endpoint": hosts.docker_endpoint,
    "kubernetes": kubernetes.cluster_and_namespace,
    "mysql": databases.mysql,
    "mysql_host": databases.mysql_host,
    "mysql_other_options": databases.mysql_other_options,
    "postgres": databases.postgres,
    "postgres_hosts": databases.postgres_hosts,
    "pulumi_stack": clouds.pulumi_stack,
    "ssh": hosts.ssh,
    "ssh_host": hosts.ssh_host,
    "terraform_folder": clouds.terraform_folder,
    "terraform_provider": clouds.terraform_provider,
    "web_hosts": hosts.web_hosts,
}
