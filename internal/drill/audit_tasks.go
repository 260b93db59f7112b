package drill

// reminderAttempts is how often the gateway may begin a one-off job that has changed nothing.
const reminderAttempts = 3

// Tasks counts the work of one sort that jobs handed out.
type Tasks struct {
	Total       int `json:"total"`
	Finished    int `json:"finished"`    // with its result handed over
	Interrupted int `json:"interrupted"` // for good, and its owner was told
	Continued   int `json:"continued"`   // taken up again after an interruption, however it then ended
}

func (r *Report) tasksBy(m means) *Tasks {
	switch m {
	case bySubagent:
		return &r.Subagents
	case inBackground:
		return &r.BackgroundCommands
	}
	return &r.JobRuns
}

func (r *Report) judgeTask(t *task, seen tally, effects int) {
	j := t.job
	r.judgeEffects(deed{
		name: t.describe(), kind: j.kind, effects: effects, decisions: t.decisions,
		reportedDone: t.reportedDone || j.means == byScheduledCommand && seen.results[t] > 0,
	})
	if t.course.phase == due && t.starts+effects == 0 {
		return // It was never handed out, which is its job's to answer for.
	}

	count, startsMax := r.tasksBy(j.means), 1
	if j.means == byReminder {
		startsMax = reminderAttempts
	}
	if t.starts > startsMax {
		r.fault(&r.TasksRepeated, "%s was begun %d times", t.describe(), t.starts)
	}
	if t.toldTwice || seen.postedTwice[t] {
		r.fault(&r.ResultsRepeated, "the end of %s was handed over twice", t.describe())
	}

	count.Total++
	if t.course.runs > 1 || t.starts > 1 {
		count.Continued++
	}
	switch seen.phase(t) {
	case finished:
		count.Finished++
	case interrupted, abandoned:
		count.Interrupted++
	case broken:
		r.fault(&r.ResultsLost, "%s has no result: %s", t.describe(), t.course.why)
	default:
		r.fault(&r.ResultsLost, "%s has no result, and there was no notice of why", t.describe())
	}
}

// phase returns where a task stands for its owner: the chat, if it was scheduled.
func (s tally) phase(t *task) phase {
	switch {
	case !t.job.means.scheduled() || t.course.phase == broken:
		return t.course.phase
	case s.results[t] > 0:
		return finished
	case s.givenUp[t] > 0:
		return abandoned
	}
	return underWay
}
