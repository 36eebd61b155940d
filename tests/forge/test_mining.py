import os

import pytest

from crosscause.cases.diagnosis import Block
from crosscause.cases.label import Label, Provenance
from crosscause.cases.suite import Suite
from crosscause.errors import InputError
from crosscause.forge.checking.block_checks import check_blocks
from crosscause.forge.mining.miner import candidate_blocks, confirm_case, mine_case
from crosscause.ingest.distdebug import bug_name, open_suite
from crosscause.scoring.blocks import TOLERANCE
from crosscause.workspace.checkout import open_workspace
from crosscause.workspace.git import Clone
from crosscause.workspace.repositories import name_clones
from tests.support.repositories import FIXED_LEASES, LEASES, REPORT, code_case, lease_repository, write_files

FILE = "lease/lessor.go"


@pytest.fixture
def repo(tmp_path):
    return lease_repository(tmp_path / "leased")


def test_mine_then_confirm(crosscause, repo, tmp_path):
    write_files(tmp_path, {"report.md": f"# {REPORT}", "server.log": "GET /renew?password=hunter2hunter2"})
    arguments = ["cases", "mine", repo.folder, "HEAD", tmp_path / "report.md", "--out", tmp_path / "suite", "--json"]
    mined = crosscause(*arguments, "--attach", tmp_path / "server.log").json
    assert [(b["function"], b["start_line"], b["end_line"]) for b in mined["blocks"]] == [("Lessor.Renew", 22, 22)]
    suite = Suite.open(tmp_path / "suite")
    case, label = suite.case(mined["id"]), suite.label(mined["id"])
    assert not label.provenance.confirmed and check_blocks(case, label).problems == []
    assert case.manifest.alert == f"Title: {REPORT}" and repo.fix[:7] not in case.manifest.model_dump_json()
    with open_workspace(case) as root:
        assert (root / FILE).read_text() == LEASES
        assert "hunter2" not in (root / ".artifacts/server.log").read_text()
    assert "already has this fix" in crosscause(*arguments).refusal
    confirm = ["cases", "confirm", suite.folder, case.id, "--author", "me"]
    assert "has no block 2" in crosscause(*confirm, "--keep", 2).refusal
    crosscause(*confirm)
    assert suite.label(case.id).provenance.confirmed


def test_a_second_confirmation_goes_by_the_first_numbers(repo, tmp_path):
    suite = Suite.open_or_new(tmp_path / "suite")
    case, label = mine_case(suite, str(repo.folder), "HEAD", REPORT)
    candidates = [Block(file=FILE, start_line=line, end_line=line) for line in (5, 12, 22)]
    suite.save_label(label.model_copy(update={"block_sets": [candidates]}))
    assert confirm_case(suite, case.id, "me", [3]).block_sets == [candidates[2:]]
    assert confirm_case(suite, case.id, "me", [2, 3]).block_sets == [candidates[1:]]


def test_only_changes_of_behaviour_in_old_code_are_candidates(repo):
    fixed = FIXED_LEASES.replace('import "log"', 'import "log"\nimport "sync"')
    fixed = fixed.replace("\treturn lease\n", "\t// Hand it back.\n\treturn  lease\n")
    fixed = fixed.replace("\tl.checkpoint(lease)\n", "\tl.checkpoint(lease)\n\tl.notify()\n")
    fix = repo.commit({FILE: fixed + "\nfunc (l *Lessor) notify() {\n}\n", "lease/lessor_test.go": "package lease"})
    blocks = candidate_blocks(Clone.open(repo.folder), repo.fix, fix)
    assert [(b.function, b.start_line, b.end_line) for b in blocks] == [("Lessor.Renew", 23, 24)]


@pytest.mark.parametrize(
    ("fix", "message"), [("abc1234", "has no commit"), ("v1", "no parent"), ("HEAD", "changes no")]
)
def test_what_is_no_fix_is_refused(repo, tmp_path, fix, message):
    repo.commit({"README.md": "Reworded"})
    with pytest.raises(InputError, match=message):
        mine_case(Suite.open_or_new(tmp_path / "suite"), str(repo.folder), fix, REPORT)
    assert not (tmp_path / "suite").exists()


def label_of(line, function="Lessor.Renew", file=FILE, fix="https://example.invalid/pull/7788", end=None):
    block = Block(file=file, function=function, start_line=line, end_line=end or line)
    return Label(case_id="c1", block_sets=[[block]], provenance=Provenance(method="upstream", origin={"fix": fix}))


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (label_of(12), "lies outside Lessor.Renew, which spans lines 16-25"),
        (label_of(25, end=29), "lies outside Lessor.Renew"),
        (label_of(18), "changes lines 22-22"),
        (label_of(99), "past the end"),
        (label_of(22, "Lessor.Revoke"), "does not define"),
        (label_of(22, file="other.go"), "not in the source"),
    ],
)
def test_faulty_labels(repo, tmp_path, label, message):
    [problem] = check_blocks(code_case(tmp_path / "case", url=repo.folder), label).problems
    assert message in problem


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (label_of(22, end=27), "overhangs Lessor.Renew"),
        (label_of(22, "Lease.elapsed"), "is a macro, a field or a type"),
        (label_of(22, fix="https://example.invalid/pull/1"), "no fix to compare its blocks with: https"),
        (label_of(22, fix=""), "the label names none"),
        (label_of(22, "$", fix=""), "the label names none"),
    ],
)
def test_odd_labels_get_a_note_and_are_no_problem(repo, tmp_path, label, message):
    problems, [note] = check_blocks(code_case(tmp_path / "case", url=repo.folder), label)
    assert not problems and message in note


def test_a_label_is_held_against_the_pinned_revision_not_the_fixs_parent(repo, tmp_path):
    repo.git("checkout", "-q", "-b", "release", "v1")
    release = repo.commit({FILE: LEASES.replace("\n\n", "\n\n// One\n// Two\n", 1)})
    case = code_case(tmp_path / "case", url=repo.folder, revision=release)
    assert check_blocks(case, label_of(24)).problems == []
    assert "fits the fix's parent" in check_blocks(case, label_of(22)).problems[0]
    fixed = code_case(tmp_path / "fixed", url=repo.folder, revision=repo.fix)
    assert "already holds the fix" in check_blocks(fixed, label_of(22)).problems[0]


def test_a_mutation_must_not_announce_itself(tmp_path):
    case = code_case(tmp_path / "case", {f"source/{FILE}": LEASES.replace("elapsed", "elapsed // BUG: twice")})
    assert "gives it away" in check_blocks(case, label_of(22)).problems[0]


def test_the_real_sample_has_two_misplaced_labels(shared_data):
    clones = os.environ.get("CROSSCAUSE_TEST_CLONES", "").split()
    if not clones:
        pytest.skip("set CROSSCAUSE_TEST_CLONES to 'etcd=FOLDER tikv=FOLDER zookeeper=FOLDER'")
    suite = open_suite(shared_data / "distdebug")
    name_clones(clones, suite)
    labels = {case: suite.label(case.id) for case in suite}
    flagged = {bug_name(label) for case, label in labels.items() if check_blocks(case, label).problems}
    assert flagged == {"etcd-14571", "tikv-19238"}
    for case, label in labels.items():
        # Each block moves just clear of where it was, and of the scorer's tolerance.
        for block in label.block_sets[0]:
            shift = block.end_line - block.start_line + 1 + TOLERANCE
            block.start_line, block.end_line = block.start_line + shift, block.end_line + shift
        assert check_blocks(case, label).problems or bug_name(label) in flagged, bug_name(label)


def test_a_very_long_line_beside_a_block_does_not_hang(tmp_path):
    case = code_case(tmp_path / "case", {f"source/{FILE}": LEASES.replace("elapsed", "elapsed " + "/" * 200_000)})
    assert check_blocks(case, label_of(22)).problems == []
