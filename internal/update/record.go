// Package update replaces a gateway's program, and takes that back if the new one fails.
//
// The updater is a process of its own, which the gateway starts. So it outlives the gateway's
// restart, and has its environment, where the config's secrets are. It stores each phase before it
// begins it, and every phase can be taken again, so whoever holds the [Folder]'s lock can finish
// the work of an updater that was killed.
package update

import (
	"fmt"
	"time"
)

// Phase is the step that an update is in, or ended in.
type Phase string

// The phases, in order. Nothing outside the [Folder] changes before Swapping.
const (
	Preparing   Phase = "preparing"
	Canary      Phase = "canary"
	Swapping    Phase = "swapping"
	Restarting  Phase = "restarting"
	Verifying   Phase = "verifying"
	RollingBack Phase = "rolling-back"
	Repairing   Phase = "repairing"
	Stopping    Phase = "stopping"
)

// Outcome is how an update ended.
type Outcome string

// The outcomes.
const (
	Updated      Outcome = "updated"
	Installed    Outcome = "installed" // no gateway was running, so none was started
	Current      Outcome = "current"
	Repaired     Outcome = "repaired" // the new build passed after the repair
	Refused      Outcome = "refused"
	CanaryFailed Outcome = "canary-failed"
	Abandoned    Outcome = "abandoned"
	RolledBack   Outcome = "rolled-back"
	Stopped      Outcome = "stopped"
)

// Good reports whether the build that was asked for is in place.
func (o Outcome) Good() bool { return o == Updated || o == Installed || o == Current || o == Repaired }

// Obstacle is why a failed update was not simply rolled back.
type Obstacle string

// The obstacles.
const (
	Migrated       Obstacle = "state-migrated-no-rollback"
	Unverified     Obstacle = "rollback-state-unverified"
	RollbackFailed Obstacle = "rollback-failed"
)

// Build names a program.
type Build struct {
	Version string `json:"version"`
	SHA256  string `json:"build"`
}

func (b Build) String() string { return fmt.Sprintf("%s (build %.12s)", b.Version, b.SHA256) }

// Footprint is what must be as it was for the old program to be put back.
type Footprint struct {
	Format int    `json:"format"`
	Config string `json:"config"` // the file's SHA-256, or "" if there is none
}

// Site is where a gateway is, and how it was started.
type Site struct {
	Program string   `json:"program"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Config  string   `json:"config,omitempty"`
	// Managed says that a service manager runs it.
	Managed bool `json:"managed,omitempty"`
	// Confined says that the updater is inside the manager's unit, and so ends with the gateway.
	Confined bool `json:"confined,omitempty"`
	// PID is the gateway's, which a restart in place keeps.
	PID int `json:"pid,omitempty"`
}

// Check is something that an update has tried.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail,omitempty"`
	Millis int64  `json:"ms"`
}

// Record is one update. Other releases read it and add to it, so a field never changes its meaning.
type Record struct {
	ID      string    `json:"id"`
	From    string    `json:"from"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Updater int       `json:"updater_pid"`

	Phase    Phase    `json:"phase"`
	Outcome  Outcome  `json:"outcome,omitempty"`
	Obstacle Obstacle `json:"no_rollback,omitempty"`
	Checks   []Check  `json:"checks"`
	// Downtime is how long /readyz failed while an updater was watching.
	Downtime float64 `json:"downtime_seconds"`
	// Backup is the state from before the update, if the gateway was left stopped.
	Backup string `json:"backup,omitempty"`
	// Mended says that its first updater was killed.
	Mended bool `json:"mended,omitempty"`

	Site   Site      `json:"site"`
	Old    Build     `json:"old,omitzero"`
	New    Build     `json:"new,omitzero"`
	Before Footprint `json:"before,omitzero"`
	// WasRunning and Channels are how things stood, and must stand again.
	WasRunning bool     `json:"was_running"`
	Channels   []string `json:"channels,omitempty"`
	// Timeout is the seconds that the new build has to pass.
	Timeout float64 `json:"timeout_seconds"`
	// RepairSpent is stored before the repair begins, so no kill earns another.
	RepairSpent bool `json:"repair_spent,omitempty"`
}

// Done reports whether the update has ended.
func (r Record) Done() bool { return r.Outcome != "" }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
