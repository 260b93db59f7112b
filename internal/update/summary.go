package update

import (
	"fmt"
	"strings"
	"time"
)

// Summary says how an update ended, or what its killed updater has left, and what to do about that.
func (r Record) Summary() string {
	downtime := seconds(r.Downtime).Round(time.Millisecond)
	down := fmt.Sprintf("The gateway took no new work for %s.", downtime)
	if r.Mended {
		down = "The updater was killed on the way, so the downtime is not known."
	}

	switch r.Outcome {
	case Updated:
		return fmt.Sprintf("Updated from %s to %s. %s", r.Old, r.New, down)
	case Installed:
		return fmt.Sprintf("Installed %s in place of %s. No gateway was running, and none was started.", r.New, r.Old)
	case Current:
		return fmt.Sprintf("Already at %s. Nothing has changed.", r.Old)
	case Repaired:
		return fmt.Sprintf("Updated from %s to %s, which passed only after `holdfast doctor --fix`. %s %s", r.Old, r.New, r.failures(), down)
	case Refused:
		return "The update was refused, and nothing has changed. " + r.failures()
	case CanaryFailed:
		return fmt.Sprintf("%s failed on a copy of the state, and nothing has changed. %s", r.New, r.failures())
	case Abandoned:
		return strings.TrimSpace("The update was interrupted, and has been given up. " + r.failures())
	case RolledBack:
		return fmt.Sprintf("The update to %s failed, and was rolled back to %s. %s %s", r.New, r.Old, r.failures(), down)
	case Stopped:
		return fmt.Sprintf("The update to %s failed (%s), and the gateway was left stopped. %s The state from before the update is in %s.",
			r.New, r.Obstacle, r.failures(), r.Backup)
	case "":
		return fmt.Sprintf("The updater was killed in the phase %q. %s", r.Phase, r.leftBehind())
	}
	return fmt.Sprintf("The update ended as %q.", r.Outcome) // A later release wrote it.
}

func (r Record) leftBehind() string {
	switch r.Phase {
	case Preparing, Canary:
		return "The program and the gateway are untouched, and `holdfast doctor --fix` gives the update up."
	case Swapping:
		return "The program's file is whole, old or new. `holdfast doctor --fix` gives the update up if it is the old one, and otherwise finishes it."
	case RollingBack:
		return fmt.Sprintf("%s has failed, and the gateway may be down. `holdfast doctor --fix` finishes the rollback to %s.", r.New, r.Old)
	case Repairing, Stopping:
		return fmt.Sprintf("%s has failed (%s). `holdfast doctor --fix` ends the update, and leaves the gateway stopped unless it passes.", r.New, r.Obstacle)
	}
	return fmt.Sprintf("%s is in place and has not been verified. `holdfast doctor --fix` starts it if need be, and rolls it back unless it passes.", r.New)
}

func (r Record) failures() string {
	var failed []string
	for _, check := range r.Checks {
		if !check.Passed {
			failed = append(failed, fmt.Sprintf("The check %q failed: %s.", check.Name, strings.TrimSuffix(check.Detail, ".")))
		}
	}
	return strings.Join(failed, " ")
}
