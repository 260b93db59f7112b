package process

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLastWordsHoldNoPartOfASecretWhereverTheCutFell(t *testing.T) {
	secret := strings.Repeat("Z", 3000) + "z"
	redact := strings.NewReplacer(secret, "[secret]").Replace

	// What follows the cut shrinks to less than is shown, once it is blanked or trimmed.
	for _, filler := range []string{strings.Repeat(secret, 60), strings.Repeat(secret, 40) + strings.Repeat(" ", keptBytesMax-1000)} {
		var tail Tail
		_, err := tail.Write([]byte(filler + "最后\n"))
		require.NoError(t, err)

		words := tail.LastWords(redact)
		require.True(t, strings.HasSuffix(words, "最后"), words)
		require.NotContains(t, strings.ToLower(words), "z")
	}
}
