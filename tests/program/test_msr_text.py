"""Reading and writing the text of .msr files."""

import re

import musr_files as files
import pytest

CLEAN = files.msr()


@pytest.fixture(autouse=True)
def data(granary):
    (granary.folder / "run.mdu").write_bytes(files.mdu(files.simulated()))
    (granary.folder / "in.msr").write_text(CLEAN)


def test_files_as_users_type_them_give_the_same_fit(granary):
    variants = [
        CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\xa0"), CLEAN.lower(), CLEAN.upper(), CLEAN.replace("\n", "  # why\n\n  "),
        CLEAN.replace("A title", "RUN 7 at 5 K"), CLEAN.replace("A title", "\n\nTitle\nand more"), CLEAN[9:].rstrip(),
        CLEAN.replace("simplExpo 2", "se 2 (rate)").replace("fittype 0", "fittype 0 (histogram)\nlifetimecorrection"),
        CLEAN.replace("\nCOMMANDS", "\nNOTES of the day\nRun 7 was noisy\n\nCOMMANDS"),
        CLEAN + "\nFOURIER\nplot POWER\n\nSTATISTIC --- 2001\n  chisq = 1, NDF = 2\n  run block 1: (2/1)\n",
    ]
    for k, text in enumerate(variants):
        (granary.folder / f"{k}.msr").write_text(text, newline="")
    found = granary.answer("fit", *(f"{k}.msr" for k in range(len(variants))))["files"]
    assert [file["statistic"] for file in found] == [found[0]["statistic"]] * len(variants)


BAD = [
    ("2 Rate 1 0.1", "3 Rate 1 0.1", "parameter number 2"),
    ("2 Rate 1 0.1", "2 Asy 1 0.1", "already a parameter Asy"),
    ("2 Rate 1 0.1", "2 Rate 1 0,1", "decimal point"),
    ("none 0 0.33", "none 0", "found 6 fields"),
    ("none 0 0.33", "none 1 0", "lower limit must be below"),
    ("simplExpo 2", "userFcn lib.so Class 2", "as in `Class(p1) = "),
    ("simplExpo 2", "simpleExpo 2", "'simpleExpo' is not a theory function"),
    ("simplExpo 2", "simplExpo 2 3 4", "takes 1 argument(s) and perhaps a shift, not 3"),
    ("simplExpo 2", "simplExpo 0.5", "from 1 to 6"),
    ("simplExpo 2", "simplExpo fun7", "does not define fun7"),
    ("TFieldCos 4 fun1", "+", "between two functions"),
    ("gamma_mu * par3", "gamma_mu * par7", "from 1 to 6"),
    ("gamma_mu * par3", "gamma_mu * fun1", "another function"),
    ("gamma_mu * par3", "(par3", "cannot read the formula"),
    ("gamma_mu * par3", "(" * 200 + "par3" + ")" * 200, "nested more than"),
    ("JPARC PSI-MDU", "JPARC DB", "format DB is not supported"),
    ("fittype 0", "fittype 1", "fittype 1 (single histogram in a rotating frame) is not supported"),
    ("forward 1", "forward 5", "has no histogram 5"),
    ("forward 1", "forward 1-60000", "up to 4096"),
    ("data 110 2990", "data 4000 5000", "there are none"),
    ("packing 4", "pakking 4", "'pakking' is not known"),
    ("packing 4", "packing 0", "from 1"),
    ("packing 4", "t0 1e9", "t0 is 1000000000"),
    ("fit 0.02 2.2", "fit 5 6", "selects no point"),
    ("HESSE", "HESE", "'HESE' is not known"),
    ("MINIMIZE", "\nMINIMISE", "'MINIMISE' is not known"),
    ("HESSE", "FIX Nothing", "no parameter Nothing"),
    ("HESSE", "FIT_RANGE 1 2 3 4", "FIT_RANGE takes"),
]


def test_errors_name_the_file_the_line_and_the_cause(granary):
    for k, (good, bad, _) in enumerate(BAD):
        (granary.folder / f"{k}.msr").write_text(CLEAN.replace(good, bad))
    found = granary.answer("fit", *(f"{k}.msr" for k in range(len(BAD))), status=2)["files"]
    for k, (good, bad, cause) in enumerate(BAD):
        line = CLEAN[:CLEAN.index(good)].count("\n") + 1 + bad.count("\n")
        assert found[k]["failure"].startswith(f"{k}.msr: line {line}: ") and cause in found[k]["failure"]


@pytest.mark.parametrize("good, bad, cause", [
    ("norm 5\n", "", "needs a norm"), ("fit 0.02 2.2\n", "", "needs a fit range"),
    ("THEORY", "", "THEORY block is missing"),
    ("simplExpo 2", "simplExpo map2", "no parameter for map2"),
    ("* par3", "* En", "uses En, but run does not record it")])
def test_what_is_missing_is_named(granary, good, bad, cause):
    (granary.folder / "in.msr").write_text(CLEAN.replace(good, bad))
    assert cause in granary.refusal("fit", "in.msr")


def test_written_file_keeps_all_but_the_results(granary):
    text = CLEAN.replace("none 0 0.33", "none 0 0.21 # too tight").replace("Bkg 10 1", "Bkg 8.0 0").replace("HESSE",
                                                                                                            "MINOS")
    text += "\n####\nNOTES\nkeep µ me\n\nSTATISTIC --- 2001\n  chisq = 1, NDF = 2\n# last word\n"
    (granary.folder / "in.msr").write_text(text.replace("\n", "\r\n"), newline="")
    first = granary.answer("fit", "in.msr", "--msr-out", "new.msr")
    written = (granary.folder / "new.msr").read_bytes().decode()
    assert (granary.folder / "in.msr").read_text() == text and written.count("\r\n") == text.count("\n")
    changed = [new.split() for old, new in zip(text.splitlines(), written.splitlines()) if old != new]
    assert [words[0] for words in changed] == ["1", "2", "3", "4", "5", "STATISTIC", "chisq"]
    assert float(changed[0][2]) == 0.21 and float(changed[0][3]) < 0 and changed[0][5:] == "0 0.21 # too tight".split()
    field = first["parameters"]["Field"]
    assert [float(word) for word in changed[2][2:]] == pytest.approx(
        [field["value"], field["minos_lower"], field["minos_upper"]], abs=0.01 * field["error"])
    assert re.search(rf"\n  chisq = {first['statistic']:.1f}, NDF = 693, chisq/NDF = 1\.\d{{6}}\r\n", written)
    again = granary.answer("fit", "new.msr", "--msr-out", "new.msr")
    assert again["statistic"] == pytest.approx(first["statistic"], abs=1e-6)


@pytest.mark.parametrize("words, cause", [
    (["-o", "in.msr"], "would replace this input"), (["-o", "run.mdu"], "would replace its data file"),
    (["--msr-out", "run.mdu"], "would replace its data file"), (["--msr-out", "."], "would replace the input"),
    (["in.msr", "--msr-out", "new.msr"], "a folder is wanted"), (["--model", "a"], "describes its whole fit")])
def test_no_input_is_overwritten_unless_it_is_named(granary, words, cause):
    before = {path: path.read_bytes() for path in granary.folder.glob("*.m*")}
    assert cause in granary.refusal("fit", "in.msr", *words)
    assert {path: path.read_bytes() for path in granary.folder.glob("*.m*")} == before


def test_failed_fit_exits_with_1_and_leaves_the_file(granary):
    text = CLEAN.replace("Asy 0.2 0.01", "Asy 0 0")
    (granary.folder / "in.msr").write_text(text)
    assert "do not determine Rate" in granary.run("fit", "in.msr", "--msr-out", "in.msr", status=1).stderr
    assert (granary.folder / "in.msr").read_text() == text
