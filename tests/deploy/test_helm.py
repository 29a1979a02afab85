"""The Helm chart against a real API server, and its pods' commands as plain processes."""

import itertools
import re
import shutil
import signal
import subprocess
import tomllib

import pytest
from control_plane import ControlPlane, Namespace
from harness import (
    BINARIES,
    DEPLOY,
    ROOT,
    Client,
    Process,
    attempt,
    gauge,
    https_get,
    run,
    send,
    tool,
    wait_for,
)
from pods import Pod, secret, selects

CHART = DEPLOY / "helm" / "skerry"
COORDINATOR = "app.kubernetes.io/component=coordinator"
ROLES = ("coordinator", "worker", "client")
numbers = itertools.count()


@pytest.fixture(scope="module")
def plane(tmp_path_factory):
    plane = ControlPlane(tmp_path_factory.mktemp("kubernetes"))
    try:
        plane.start()
        yield plane
    finally:
        plane.stop()


@pytest.fixture
def namespace(plane):
    return Namespace(plane, f"team-{next(numbers)}")


def start_coordinator(host, namespace):
    return Pod(host, namespace, namespace.pods(COORDINATOR)[0]).ready()


def start_pool(host, namespace, pool, count=1):
    return [Pod(host, namespace, pod) for pod in namespace.pods(f"skerry/pool={pool}", count)]


def forwarded(host, namespace, notes, folder):
    """A client that is set up as the notes say. Port-forwarding ends at the pod's loopback."""
    [fetch] = [line for line in notes.splitlines() if "get secret" in line]
    kubectl = tool("kubectl").removesuffix("/kubectl")
    env = namespace.env | {"PATH": f"{kubectl}:{namespace.env['PATH']}"}
    subprocess.run(fetch, shell=True, check=True, env=env, cwd=folder)
    service, port = re.search(r"port-forward service/(\S+) 7400:(\d+)", notes).groups()
    target = host.routes[f"{service}.{namespace.name}.svc:{port}"]
    return Client(folder / "client.access", host.url(target))


def test_a_job_outlasts_an_upgrade_and_a_killed_coordinator(host, namespace, long_job, tmp_path):
    values = {"pools": {"cpu": {"replicas": 2, "args": ["--threads=1"]}}, "service": {"port": 443}}
    notes = namespace.helm("install", "skerry", CHART, values=values)
    secrets = {role: secret(namespace, f"skerry-{role}") for role in ROLES}
    coordinator = start_coordinator(host, namespace)
    workers = start_pool(host, namespace, "cpu", 2)
    client = forwarded(host, namespace, notes, tmp_path)
    wait_for("the workers", lambda: len(client.ask("workers")["workers"]) == 2)

    pids = [worker.process.pid for worker in workers]
    send(pids, signal.SIGSTOP)
    submit = Process(client.command("submit", long_job.file), host.folder / "submit.log", env={})
    host.processes.append(submit)
    job = client.hold_in_mid_job(coordinator.process.pid, pids)

    # A later version of the chart, since Kubernetes refuses changes to some fields.
    later = shutil.copytree(CHART, tmp_path / "later")
    text = (CHART / "Chart.yaml").read_text()
    (later / "Chart.yaml").write_text(re.sub(r"(?m)^(version|appVersion): .*", r"\1: 99.0.0", text))
    namespace.helm(
        "upgrade", "skerry", later, "--reuse-values", "--set=coordinator.args={--keep=7d}"
    )
    assert {role: secret(namespace, f"skerry-{role}") for role in ROLES} == secrets
    coordinator.process.terminate()
    assert coordinator.process.status() == 0
    assert not coordinator.passes("readinessProbe")
    wait_for("the new pod", lambda: "--keep=7d" in str(namespace.pods(COORDINATOR)), pause=0.2)
    coordinator = start_coordinator(host, namespace)

    coordinator.process.end()
    coordinator.process = coordinator.start()
    coordinator.ready()
    send(pids, signal.SIGCONT)
    assert submit.status() == 0
    long_job.assert_resumed(job)
    assert long_job.summary()["restarts"] == 2

    for worker in workers:
        worker.process.terminate()
        assert worker.process.status() == 0
    shown = notes + namespace.helm("get", "values", "skerry", "--all")
    shown += str(namespace.get("pods")) + "".join(process.log() for process in host.processes)
    for token in ("client-token", "worker-token"):
        assert secrets["coordinator"][token].decode() not in shown


def test_a_gpu_pool_scores_and_holds_only_the_workers_secret(host, namespace, short_job, tmp_path):
    pools = {"cpu": {"enabled": False}, "gpu": {"enabled": True, "gpus": 2}}
    notes = namespace.helm("install", "7.seas", CHART, values={"pools": pools})
    coordinator = start_coordinator(host, namespace)
    [worker] = start_pool(host, namespace, "gpu")
    client = forwarded(host, namespace, notes, tmp_path)
    client.ask("submit", short_job.file)
    assert "cuda" in short_job.summary()["backends"]
    assert len(namespace.get("deployments")) == 1

    own = secret(namespace, "skerry-7-seas-coordinator")
    mounted = worker.mounts["/etc/skerry/access"]
    seen = b"".join(file.read_bytes() for file in mounted.rglob("*") if file.is_file())
    assert own["worker-token"] in seen
    assert own["client-token"] not in seen and b"PRIVATE KEY" not in seen
    assert attempt(Client(mounted / "worker.access", client.server).command("jobs")).returncode == 2

    service = f"skerry-7-seas.{namespace.name}"
    for name in (
        service,
        f"{service}.svc",
        f"{service}.svc.cluster.local",
        "localhost",
        "127.0.0.1",
    ):
        https_get(host.url(7400), name, own["ca.crt"].decode(), own["client-token"].decode(), "/")

    # No network plug-in runs here, so this reads the policies against the real pods.
    inward, outward = (policy["spec"] for policy in namespace.get("networkpolicies"))
    for policy, pod, rule, side, peer in [
        (inward, coordinator, "ingress", "from", worker),
        (outward, worker, "egress", "to", coordinator),
    ]:
        assert selects(policy["podSelector"]["matchLabels"], pod.pod)
        assert not selects(policy["podSelector"]["matchLabels"], peer.pod)
        assert selects(policy[rule][0][side][0]["podSelector"]["matchLabels"], peer.pod)
        assert [port["port"] for port in policy[rule][0]["ports"]] == [coordinator.port("https")]
    assert "egress" not in inward and "ingress" not in outward


def test_only_a_pool_that_asks_may_run_code_and_it_has_a_scratch_folder(namespace):
    namespace.helm("install", "skerry", CHART, values={"pools": {"acc": {"allowExec": True}}})
    found = {}
    for deployment in namespace.get("deployments"):
        [worker] = deployment["spec"]["template"]["spec"]["containers"]
        has_scratch = any(mount["mountPath"] == "/tmp" for mount in worker["volumeMounts"])
        found[deployment["metadata"]["name"]] = ("--allow-exec" in worker["args"], has_scratch)
    assert found == {"skerry-cpu": (False, False), "skerry-acc": (True, True)}


def test_a_new_install_finds_the_old_secrets_and_volume(namespace):
    def held():
        return secret(namespace, "skerry-client"), namespace.get("pvc")[0]["metadata"]["uid"]

    namespace.helm("install", "skerry", CHART)
    namespace.pods(COORDINATOR)
    before = held()
    namespace.helm("uninstall", "skerry", "--wait=hookOnly")
    namespace.helm("install", "skerry", CHART)
    assert held() == before

    def checksums():
        owners = namespace.get("statefulsets,deployments")
        return {o["spec"]["template"]["metadata"]["annotations"]["checksum/access"] for o in owners}

    old = checksums()
    namespace.kubectl("delete", "secret", "skerry-coordinator")
    namespace.helm("upgrade", "skerry", CHART)
    assert held()[0]["token"] != before[0]["token"]
    assert not checksums() & old, "pods would go on with the old secrets"


def test_existing_secrets_serve(host, namespace, short_job, tmp_path):
    run([BINARIES / "coordinator", "access", tmp_path / "access"])
    # Even where one secret holds all three files, a pod gets only its own.
    namespace.kubectl("create", "secret", "generic", "mine", f"--from-file={tmp_path / 'access'}")
    existing = {"coordinator": "mine", "worker": "mine"}
    namespace.helm("install", "skerry", CHART, values={"access": {"existingSecrets": existing}})
    assert not namespace.get("secrets", "--selector=app.kubernetes.io/name=skerry")
    start_coordinator(host, namespace)
    [worker] = start_pool(host, namespace, "cpu")
    assert [f.name for f in worker.mounts["/etc/skerry/access"].glob("[a-z]*")] == ["worker.access"]
    Client(tmp_path / "access" / "client.access", host.url(7400)).ask("submit", short_job.file)
    short_job.summary()


def test_a_certificate_of_ones_own_serves(host, namespace, short_job, tmp_path):
    def certificate(name, *flags):
        files = ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.crt"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        run([tool("openssl"), "req", "-x509", *key, *files, "-subj", f"/CN={name}", *flags])

    certificate("ca")
    signed = ["-CA", tmp_path / "ca.crt", "-CAkey", tmp_path / "ca.key"]
    leaf = ["-addext", "subjectAltName=DNS:skerry.test", "-addext", "basicConstraints=CA:FALSE"]
    certificate("tls", *signed, *leaf)
    files = [f"--cert={tmp_path / 'tls.crt'}", f"--key={tmp_path / 'tls.key'}"]
    namespace.kubectl("create", "secret", "tls", "mine", *files)
    own = {"secret": "mine", "serverName": "skerry.test", "ca": (tmp_path / "ca.crt").read_text()}
    notes = namespace.helm("install", "skerry", CHART, values={"access": {"certificate": own}})
    start_coordinator(host, namespace)
    start_pool(host, namespace, "cpu")
    forwarded(host, namespace, notes, tmp_path).ask("submit", short_job.file)
    short_job.summary()


def test_scaling_reads_metrics_that_the_coordinator_serves(host, namespace, short_job, tmp_path):
    # These definitions take any fields, so the objects' own are not checked.
    for group, version, kind in [
        ("keda.sh", "v1alpha1", "ScaledObject"),
        ("monitoring.coreos.com", "v1", "ServiceMonitor"),
    ]:
        schema = {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        }
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        namespace.create(head | {"metadata": {"name": f"{kind.lower()}s.{group}"}, "spec": spec})
    namespace.kubectl("wait", "--for=condition=Established", "crd", "--all", "--timeout=3m")
    values = {
        "pools": {"cpu": {"autoscaling": {"enabled": True}}},
        "metrics": {"prometheusUrl": "http://prometheus:9090", "serviceMonitor": {"enabled": True}},
    }
    notes = namespace.helm("install", "skerry", CHART, values=values)
    [scaled] = namespace.get("scaledobjects")
    pool = scaled["spec"]["scaleTargetRef"]["name"]
    namespace.kubectl("scale", "deployment", pool, "--replicas=0")
    namespace.helm("upgrade", "skerry", CHART, values=values)
    assert namespace.get("deployment", pool)["spec"]["replicas"] == 0

    [endpoint] = namespace.get("servicemonitors")[0]["spec"]["endpoints"]
    tls = endpoint["tlsConfig"]
    references = tls["ca"]["secret"], endpoint["authorization"]["credentials"]
    ca, token = (secret(namespace, entry["name"])[entry["key"]].decode() for entry in references)

    def queue():
        page = https_get(host.url(7400), tls["serverName"], ca, token, endpoint["path"])
        queries = [trigger["metadata"]["query"] for trigger in scaled["spec"]["triggers"]]
        names = [re.search(r"skerry_\w+", query)[0] for query in queries]
        return [gauge(page, name) for name in names]

    start_coordinator(host, namespace)
    assert queue() == [0, 0]
    forwarded(host, namespace, notes, tmp_path).ask("submit", short_job.file, "--detach")
    wait_for("a queue, with no worker", lambda: all(queue()))


def test_the_longest_names_and_every_setting_of_a_pod_are_admitted(namespace):
    own = {
        "env": {"SKERRY_LOG": "debug"},
        "podLabels": {"team": "1"},
        "podAnnotations": {"note": "a: b"},
        "nodeSelector": {"disk": "ssd"},
        "tolerations": [{"operator": "Exists"}],
    }
    values = {
        "image": {"pullSecrets": ["pull"]},
        "coordinator": own | {"bind": "[::]", "storage": {"existingClaim": "restored"}},
        "pools": {"a" * 15: own | {"gpus": 1, "gpuResource": "nvidia.com/mig-3g.40gb"}},
        "service": {"type": "LoadBalancer", "annotations": {"internal": "true"}},
        "access": {"names": ["skerry.test"]},
    }
    namespace.helm("install", "r" * 53, CHART, values=values)
    for pod in namespace.pods("team=1", 2):
        assert pod["spec"]["nodeSelector"] == own["nodeSelector"]
        assert {"name": "SKERRY_LOG", "value": "debug"} in pod["spec"]["containers"][0]["env"]
    assert not namespace.get("pvc")
    assert namespace.get("services")[0]["spec"]["externalTrafficPolicy"] == "Local"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("pools.cpu.replica=2", "replica"),
        ("pools.Big.replicas=2", "Big"),
        ("pools.cpu.autoscaling.enabled=true", "needs metrics.prometheusUrl"),
        ("access.existingSecrets.worker=mine", "needs both"),
        ("access.certificate.secret=mine", "needs access.certificate.serverName"),
    ],
)
def test_wrong_values_are_refused(setting, message):
    done = attempt([tool("helm"), "template", CHART, "--set", setting])
    assert done.returncode == 1
    assert message in done.stderr


def test_the_chart_has_the_version_of_the_binaries():
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    assert f"appVersion: {version}\n" in (CHART / "Chart.yaml").read_text()
