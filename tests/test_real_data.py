"""The main job on real tables. They are not part of the project, so these tests skip without them."""

import io

import pandas as pd
import pytest

OTHER_DRUGS = " ".join(f"--drop {drug}" for drug in ("APV", "ATV", "IDV", "LPV", "RTV", "SQV"))


@pytest.mark.parametrize(
    ("file", "options", "found", "absent", "note"),
    [
        ("hiv/hiv_PI.csv", f"--target NFV {OTHER_DRUGS}", {"P30.N", "P90.M"}, "P3.V", 'rows with no "NFV"'),
        ("titanic/titanic.csv", "--target Survived", {"Sex", "Age", "Pclass"}, "PassengerId", '"Name"'),
        ("wine_quality/winequality-red.csv", "--target quality", {"alcohol"}, "residual sugar", "copies"),
        ("bike_sharing/hour.csv", "--target cnt", {"casual", "registered"}, "temp", "follows exactly"),
        ("survival/gbsg.csv", "--target rfstime --event status", {"nodes"}, "pid", "686 rows"),
        ("survival/pbc.csv", "--target time --event status=2", {"bili", "age"}, "trt", "418 rows"),
        ("survival/pbcseq.csv", "--target bili --drop futime --drop status", {"ast"}, "id", "(312 units)"),
    ],
)
def test_known_answers(cli, real_data, file, options, found, absent, note):
    status, out, err = cli("select", real_data / file, *options.split(), "--format", "csv")
    selected = pd.read_csv(io.StringIO(out)).set_index("variable")["selected"]
    assert status == 0
    assert selected[list(found)].all()
    assert not selected[absent]
    assert note in err
