import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.specs.openapi.checks import negative_data_rejection

PATHS = [f"/v1/{name}" for name in ("infer", "recommend", "batch", "why", "next-question", "next-item")]


@pytest.fixture(scope="module")
def document(api):
    return api.get("/openapi.json").json()


@pytest.fixture(scope="module")
def schema(document):
    return schemathesis.openapi.from_dict(document)


def test_it_is_valid_and_whole(document, schema):
    schema.validate()
    assert list(document["paths"]) == [*PATHS, "/health"]


@pytest.mark.parametrize("path", PATHS)
def test_each_example_works_as_shown(api, document, path):
    operation = document["paths"][path]["post"]
    answer = api.post(path, json=operation["requestBody"]["content"]["application/json"]["example"])
    assert answer.json() == operation["responses"]["200"]["content"]["application/json"]["example"]


@pytest.mark.parametrize("path", PATHS)
def test_schemathesis_finds_no_fault(api, schema, path):
    operation, modes = schema[path]["POST"], schemathesis.GenerationMode

    @settings(max_examples=12)
    @given(operation.as_strategy(modes.POSITIVE) | operation.as_strategy(modes.NEGATIVE))
    def probe(case):
        # A profile is read more loosely than it is described: "27" serves for 27.
        case.call_and_validate(api.url, excluded_checks=[negative_data_rejection])

    probe()
