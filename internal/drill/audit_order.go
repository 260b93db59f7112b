package drill

import (
	"fmt"
	"slices"
	"strings"
)

// disorder returns a line for each job that overtook another of its conversation. It excuses those
// that were told of a tombstone or of a reply in doubt, since what they take up again comes late.
func (l *ledger) disorder() (faults []string) {
	l.mu.Lock()
	defer l.mu.Unlock()

	for _, t := range l.talks {
		heard := strings.Join(t.heard, "\n")
		if strings.Contains(heard, recoverCommand) {
			continue
		}
		for _, j := range t.jobs {
			if j.overtaken {
				faults = append(faults, j.describe()+" was put to the model behind a later message")
			}
		}
		if strings.Contains(heard, resendCommand) {
			continue
		}
		answered := l.answersIn(heard)
		for i := 1; i < len(answered); i++ {
			if j := answered[i]; j.number < answered[i-1].number {
				faults = append(faults, fmt.Sprintf("%s was answered after %s", j.describe(), answered[i-1].mark()))
			}
		}
	}
	return faults
}

// answersIn returns jobs in the order in which their answers ended. It leaves out those that
// hand out work, whose answers wait for it. It needs the lock.
func (l *ledger) answersIn(heard string) (jobs []*job) {
	for _, m := range l.marksIn(heard) {
		if m.part == m.job.parts && m.job.means == 0 && !slices.Contains(jobs, m.job) {
			jobs = append(jobs, m.job)
		}
	}
	return jobs
}
