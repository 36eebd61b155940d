import pytest

from crosscause.redaction.keys import masked, masked_command


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("agent --api-key abc123def456 {task}", "agent --api-key '[key]' '{task}'"),
        ("agent --key=abc123def456", "agent '--key=[key]'"),
        ("agent --password 'a b c' -v", "agent --password '[key]' -v"),
        ("env MY_KEY=abc123def456 agent", "env 'MY_KEY=[key]' agent"),
        ("agent -H 'Authorization: Bearer abc123def456'", "agent -H 'Authorization: Bearer [key]'"),
        ("agent https://me:pw123456@host/v1", "agent 'https://me:[key]@host/v1'"),
        ("agent sk-proj-abcdefghij0123456789abcdefghij0123456789", "agent '[key]'"),
        ("sh -c 'agent --secret abc123def456'", "sh -c 'agent --secret [key]'"),
    ],
)
def test_a_secret_on_a_command_line_is_masked(typed, stored):
    assert masked_command(typed) == masked_command(stored) == stored


def test_a_command_line_without_secrets_stays_as_typed():
    typed = './agent.sh  --max-tokens 500 --no-token --token-file "my keys.txt" {task}'
    assert masked_command(typed) == typed


def test_options_are_masked_by_name_and_by_shape_at_any_depth():
    given = {"db": {"urls": ["postgres://me:pw123456@db/app"], "password": "x"}, "max_tokens": 5}
    assert masked(given) == {"db": {"urls": ["postgres://me:[key]@db/app"], "password": "[key]"}, "max_tokens": 5}
