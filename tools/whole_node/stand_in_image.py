"""Builds a stand-in for the official Cassandra image: the real server, in the same layout, with nothing extra."""

import hashlib
import shutil
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ringwright.sandbox import SandboxError, fetch
from ringwright.sandbox.cache import cache_folder, cached, say

from . import host
from .images import CASSANDRA_ID, official_name, write_archive

_FILES = Path(__file__).with_name("stand_in")
_SUITE = "bookworm"
_JAVA_HOME = "opt/java/openjdk"
_OWNED_BY_CASSANDRA = ("etc/cassandra", "var/lib/cassandra", "var/log/cassandra")
_LINKS = {"conf": "/etc/cassandra", "data": "/var/lib/cassandra", "logs": "/var/log/cassandra"}

# The official image has a JRE, so there is no jcmd, jstack or compiler to rely on.
_JAVA_MODULES = (
    "java.se",
    "jdk.charsets",
    "jdk.crypto.ec",
    "jdk.httpserver",
    "jdk.jfr",
    "jdk.management",
    "jdk.management.agent",
    "jdk.naming.dns",
    "jdk.naming.rmi",
    "jdk.net",
    "jdk.security.auth",
    "jdk.unsupported",
    "jdk.zipfs",
)

_POM = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>ringwright</groupId><artifactId>stand-in</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId><artifactId>cassandra-all</artifactId><version>{version}</version>
    </dependency>
  </dependencies>
</project>
"""


@dataclass(frozen=True)
class Release:
    series: str
    java: str
    cqlsh: str


RELEASES = {
    "5.0.9": Release(series="5.0", java="17.0.18", cqlsh="6.2.2"),
    "4.1.10": Release(series="4.1", java="11.0.30", cqlsh="6.1.3"),
}


def stand_in_archive(version: str) -> Path:
    """Returns the image's archive, building it unless the cache has one from the same recipe."""
    if version not in RELEASES:
        raise SandboxError(
            f"There is no stand-in for Cassandra {version}. "
            f"Choose {' or '.join(RELEASES)}, or supply cassandra:{version} with --image-archive."
        )
    return cached(f"images/cassandra-{version}-{_recipe()}", lambda folder: _build(version, folder)) / "image.tar"


def _recipe() -> str:
    digest = hashlib.sha256()
    for file in [Path(__file__), *sorted(path for path in _FILES.rglob("*") if path.is_file())]:
        digest.update(file.name.encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:8]


def _build(version: str, folder: Path) -> None:
    say(f"Building a stand-in for the image cassandra:{version} (first use only)")
    release = RELEASES[version]
    base = cached(f"images/debian-{_SUITE}", _bootstrap) / "layer.tar"
    with tempfile.TemporaryDirectory(dir=folder) as name:
        work = Path(name)
        root = work / "root"
        _add_java(release, root)
        _add_server(version, root, work)
        _add_cqlsh(release, version, root)
        _add_files(release, root)
        with tarfile.open(work / "layer.tar", "w") as tar:
            for top in sorted(root.iterdir()):
                tar.add(top, top.name, filter=_with_official_permissions)
        write_archive(folder / "image.tar", official_name(version), [base, work / "layer.tar"], _config(version))


def _bootstrap(folder: Path) -> None:
    host.install(
        {"mmdebstrap": "mmdebstrap", "debian-archive-keyring": "/usr/share/keyrings/debian-archive-keyring.gpg"}
    )
    say(f"  Debian {_SUITE} with Python")
    host.run(
        "mmdebstrap",
        "--variant=essential",
        "--include=python3,procps,iproute2,libstdc++6",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        "--dpkgopt=path-exclude=/usr/share/man/*",
        f'--customize-hook=echo cassandra:x:{CASSANDRA_ID}:{CASSANDRA_ID}::/home/cassandra:/bin/sh >>"$1/etc/passwd"',
        f'--customize-hook=echo cassandra:x:{CASSANDRA_ID}: >>"$1/etc/group"',
        _SUITE,
        folder / "layer.tar",
    )


def _add_java(release: Release, root: Path) -> None:
    jlink = fetch(f"openjdk=={release.java}").parent / "lib/jvm/bin/jlink"
    say(f"  Java {release.java}")
    host.run(jlink, "--add-modules", ",".join(_JAVA_MODULES), "--no-header-files", "--output", root / _JAVA_HOME)


def _add_server(version: str, root: Path, work: Path) -> None:
    host.install({"maven": "mvn"})
    say(f"  Cassandra {version} and its libraries")
    (work / "pom.xml").write_text(_POM.format(version=version))
    host.run(
        "mvn",
        "--batch-mode",
        "--quiet",
        f"-Dmaven.repo.local={cache_folder() / 'images' / f'maven-{version}'}",
        "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies",
        "-DincludeScope=runtime",
        f"-DoutputDirectory={root / 'opt/cassandra/lib'}",
        cwd=work,
    )


def _add_cqlsh(release: Release, version: str, root: Path) -> None:
    say(f"  cqlsh {release.cqlsh}")
    # Only cqlsh looks in this folder, so `python3` still has nothing but the standard library.
    pylib = root / "opt/cassandra/pylib"
    for_the_image = ("--python-version=3.11", "--only-binary=:all:", "--no-compile")
    host.run(sys.executable, "-m", "pip", "install", f"--target={pylib}", *for_the_image, f"cqlsh=={release.cqlsh}")
    # Otherwise it warns of a mismatch on standard output, which the official image's cqlsh has no cause to do.
    (pylib / "cqlshlib/serverversion.py").write_text(f'version = "{version}"\n')


def _add_files(release: Release, root: Path) -> None:
    home, conf = root / "opt/cassandra", root / "etc/cassandra"
    for folder in _OWNED_BY_CASSANDRA:
        (root / folder).mkdir(parents=True)
    for name, target in _LINKS.items():
        (home / name).symlink_to(target)
    shutil.copytree(_FILES / "bin", home / "bin")
    (conf / "triggers").mkdir()
    # A file that both folders have is the shared text followed by that of the series.
    for source in [*(_FILES / "conf").iterdir(), *(_FILES / release.series).iterdir()]:
        with (conf / source.name).open("ab") as file:
            file.write(source.read_bytes())


def _with_official_permissions(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    executable = entry.isdir() or entry.mode & 0o100
    entry.uname = entry.gname = ""
    if any(Path(entry.name).is_relative_to(folder) for folder in _OWNED_BY_CASSANDRA):
        entry.uid = entry.gid = CASSANDRA_ID
        entry.mode = 0o1777 if entry.name in _OWNED_BY_CASSANDRA else 0o777 if executable else 0o666
    else:
        entry.uid = entry.gid = 0
        entry.mode = 0o755 if executable else 0o644
    return entry


def _config(version: str) -> dict[str, object]:
    return {
        "Env": [
            f"PATH=/opt/cassandra/bin:/{_JAVA_HOME}/bin:{host.SYSTEM_PATH}",
            f"JAVA_HOME=/{_JAVA_HOME}",
            "LANG=C.UTF-8",
            "CASSANDRA_HOME=/opt/cassandra",
            "CASSANDRA_CONF=/etc/cassandra",
            f"CASSANDRA_VERSION={version}",
        ],
        "Cmd": ["cassandra", "-f"],
        "Volumes": {"/var/lib/cassandra": {}},
    }
