"""Separate hosts on one machine, as network namespaces that reach only each other. Needs root."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import TypeVar

Self = TypeVar("Self", bound="Hosts")


def ip(*words: object) -> str:
    return subprocess.check_output(["ip", *map(str, words)], text=True, stderr=subprocess.STDOUT)


class Hosts:
    """Within `with`, each host has a link named `wire` to one bridge."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._undo = contextlib.ExitStack()

    def __enter__(self: Self) -> Self:
        with contextlib.ExitStack() as self._undo:
            self._folder = Path(self._undo.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
            for host in range(self.count):
                self._add_namespace(host)
            self._connect()
            for host in range(self.count):
                inside = ["-n", self.namespace(host)]
                ip(*inside, "address", "add", f"10.77.0.{host + 1}/24", "dev", "wire")
                ip(*inside, "link", "set", "wire", "up")
                ip(*inside, "link", "set", "lo", "up")
            self._undo = self._undo.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._undo.close()

    def namespace(self, host: object) -> str:
        return f"copse-{self._folder.name}-{host}"

    def launcher(self, ranks_each: int = 1) -> list[str]:
        """An mpirun on the first host, which starts the others as it would by ssh."""
        agent = self._folder / "agent"
        agent.write_text(
            "#!/bin/sh\nhost=$((${1##*.} - 1))\nshift\n"
            f'exec ip netns exec {self.namespace("$host")} '
            'unshare --uts sh -c "hostname host$host; $*"\n'
        )
        agent.chmod(0o755)
        settings = {
            "OMPI_ALLOW_RUN_AS_ROOT": 1,
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,tcp",
            "OMPI_MCA_btl_tcp_if_include": "wire",
            # For Open MPI 4's launcher.
            "OMPI_MCA_plm": "^isolated",
            "OMPI_MCA_plm_rsh_agent": agent,
            "OMPI_MCA_plm_rsh_no_tree_spawn": 1,
            "OMPI_MCA_orte_tmpdir_base": self._folder,
            "OMPI_MCA_oob_tcp_if_include": "wire",
            # For Open MPI 5's.
            "PRTE_MCA_plm_ssh_agent": agent,
            "PRTE_MCA_plm_ssh_no_tree_spawn": 1,
            "PRTE_MCA_prte_tmpdir_base": self._folder,
            "PRTE_MCA_prte_if_include": "wire",
            # For MPICH, on either of its network libraries.
            "HYDRA_LAUNCHER": "rsh",
            "HYDRA_LAUNCHER_EXEC": agent,
            "HYDRA_IFACE": "wire",
            "UCX_TLS": "self,tcp",
            "FI_PROVIDER": "tcp",
        }
        hosts = ",".join(f"10.77.0.{host + 1}:{ranks_each}" for host in range(self.count))
        return [
            *["ip", "netns", "exec", self.namespace(0), "env"],
            *(f"{name}={value}" for name, value in settings.items()),
            *["mpirun", "--host", hosts, "--bind-to", "none"],
        ]

    def cut(self, host: int) -> None:
        """Loses all its packets, with no word to either side."""
        ip("-n", self.namespace("hub"), "link", "set", f"port{host}", "nomaster")

    def processes(self, host: object) -> list[int]:
        return [int(word) for word in ip("netns", "pids", self.namespace(host)).split()]

    def _connect(self) -> None:
        self._add_namespace("hub")
        in_hub = ["-n", self.namespace("hub"), "link"]
        ip(*in_hub, "add", "name", "switch", "up", "type", "bridge")
        for host in range(self.count):
            far_end = ["peer", "name", "wire", "netns", self.namespace(host)]
            ip(*in_hub, "add", "name", f"port{host}", "type", "veth", *far_end)
            ip(*in_hub, "set", f"port{host}", "master", "switch", "up")

    def _add_namespace(self, host: object) -> None:
        ip("netns", "add", self.namespace(host))
        self._undo.callback(self._remove_namespace, host)

    def _remove_namespace(self, host: object) -> None:
        for process in self.processes(host):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        ip("netns", "delete", self.namespace(host))
