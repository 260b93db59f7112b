package webhook

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestASecretThatCouldBeGuessedIsRefusedWithTheCure(t *testing.T) {
	encoded := func(key string) string { return "whsec_" + base64.StdEncoding.EncodeToString([]byte(key)) }
	for token, cause := range map[string]string{
		"":                                       "is missing",
		"whsec_...":                              "followed by base64",
		"${WEBHOOK_KEY}":                         "followed by base64",
		secretOf("bare")[len("whsec_"):]:         "followed by base64",
		encoded("0123456789abcdefghijklm"):       "fewer than 24 bytes",
		"whsec_" + strings.Repeat("x", 44):       "placeholder",
		"whsec_ChangeMe0123456789abcdefghijklmn": "placeholder",
		encoded("put-your-own-secret-in-here"):   "placeholder",
		publishedSecret:                          "placeholder",
	} {
		_, err := New(config.Channel{Token: token}, nil)
		require.ErrorContains(t, err, cause, token)
		require.ErrorContains(t, err, "openssl rand")
		require.True(t, token == "" || !strings.Contains(err.Error(), token))
	}
}

func TestRandomSecretsAreTaken(t *testing.T) {
	for i := range 5000 {
		require.Empty(t, weakness(secretOf(string(rune(i)))))
	}
	_, err := New(config.Channel{Token: secretOf("pasted") + "\r\n"}, nil)
	require.NoError(t, err)
}

func TestAnAddressThatCannotBePostedToIsRefused(t *testing.T) {
	for _, address := range []string{"example.com/replies", "ftp://example.com", "http://:80", "https://ann:hunter2@example.com"} {
		_, err := New(config.Channel{Token: secretOf("ours"), APIURL: address}, nil)
		require.ErrorContains(t, err, "api_url", address)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
