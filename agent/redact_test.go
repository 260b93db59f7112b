package agent

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASecretIsBlankedWholeHoweverItIsWritten(t *testing.T) {
	redact := Redactor([]string{"none", "sk-12345678", "sk-12345678-and-more", `pass"<word>`})

	require.Equal(t, "[secret], [secret] or none", redact("sk-12345678-and-more, sk-12345678 or none"))
	require.Equal(t, `{"key":"[secret]"} [secret]`, redact(`{"key":"pass\"<word>"} pass"<word>`))
}
