package drill

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/holdfasttest"
)

func TestAnAnswerThatOvertakesAnotherIsAFaultUnlessOneWasInDoubt(t *testing.T) {
	l := twoChats()
	l.hear(1, "job-2/1 job-2/2 job-2/3")
	require.Empty(t, l.disorder())

	l.hear(1, "job-1/1")
	require.Equal(t, []string{"job-1 (pay the invoice, from chat 1) was answered after job-2"}, l.disorder())

	l.hear(1, doubtNotice)
	require.Empty(t, l.disorder())
}

func TestAMessageThatOvertakesAnotherIsAFault(t *testing.T) {
	l := twoChats()
	l.read([]holdfasttest.ModelMessage{user("job-2"), user("job-1")})

	require.Equal(t, []string{"job-1 (pay the invoice, from chat 1) was put to the model behind a later message"}, l.disorder())
}
