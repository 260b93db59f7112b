package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast-gateway/holdfast/actors/guardian"
	"github.com/holdfast-gateway/holdfast/actors/restore"
	"github.com/holdfast-gateway/holdfast/internal/stores"
	"github.com/holdfast-gateway/holdfast/persistence"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
	"github.com/holdfast-gateway/holdfast/tenants"
)

func (s Subject) checkStore(survey func() *survey) []Finding {
	switch {
	case errors.Is(s.Unopened, badger.ErrNoStore):
		return ok("there is none yet, and the first start makes it")
	case errors.Is(s.Unopened, badger.ErrFormatOld):
		return []Finding{FromError(Warning, s.Unopened, "")}
	case errors.Is(s.Unopened, persistence.ErrLocked):
		return []Finding{{Level: Failure, Message: "a process holds the state, and no gateway answers for it", Cure: "if it is starting, or a backup is running, try again; otherwise check `listen`, and end the process whose pid is in " + s.Config.StateDir + "/lock"}}
	case errors.Is(s.Unopened, stores.ErrElsewhere):
		cause, cure, _ := strings.Cut(s.Unopened.Error(), "; ") // All the rest is the remedy.
		return []Finding{{Level: Failure, Message: cause, Cure: cure}}
	case s.Unopened != nil && s.Config.Store.URL != "":
		return []Finding{FromError(Failure, s.Unopened, "check that PostgreSQL runs, and store.url")}
	case s.Unopened != nil:
		return []Finding{FromError(Failure, s.Unopened, restoreCure)}
	}

	v, found := survey(), s.Running.troubles()
	if err := s.Store.Ready(); err != nil && !errors.Is(err, persistence.ErrDiskFull) {
		found = append(found, FromError(Failure, err, "check the disk, and restart the gateway"))
	}
	switch {
	case errors.Is(v.err, errors.ErrUnsupported), errors.Is(v.err, persistence.ErrInvalid):
		return append(found, FromError(Warning, v.err, "try again"))
	case v.err != nil:
		return append(found, FromError(Failure, v.err, restoreCure))
	}
	if found = append(found, v.flaws()...); len(found) > 0 {
		return found
	}

	sessions := 0
	for _, of := range v.sessions {
		sessions += of.Sessions
	}
	return ok("%d record(s) and %d blob(s) are sound, in %d session(s) of %d tenant(s)", v.records, v.blobs, sessions, len(v.sessions))
}

// troubles are those that the gateway has run into by itself.
func (r *Running) troubles() []Finding {
	if r == nil {
		return nil
	}
	var startup, faults, idle []Finding
	for _, problem := range r.Startup {
		startup = append(startup, FromError(Warning, errors.New("at boot: "+problem), "the log of this boot has the details, and `holdfast restart` tries again"))
	}
	if r.Boot.Problem != "" {
		startup = append(startup, FromError(Failure, errors.New("unfinished work cannot be listed: "+r.Boot.Problem), "check the disk, and restart the gateway"))
	}
	for _, fault := range r.Faults {
		faults = append(faults, Finding{
			Level: Failure, Message: fault.Actor.String() + ": " + fault.Reason,
			Cure: "the log has the details; its work is kept, and `holdfast restart` tries it again",
		})
	}
	for _, t := range r.Tenants {
		if t.Problem != "" && t.State == tenants.Active {
			idle = append(idle, Finding{
				Level: Warning, Message: fmt.Sprintf("the tenant %s cannot run: %s", t.Name, t.Problem),
				Cure: fmt.Sprintf("mend what `holdfast tenants show %s --settings` prints, and apply that", t.Name),
			})
		}
	}
	return slices.Concat(startup, listed(faults, "`holdfast status` lists them"), listed(idle, "`holdfast tenants` lists them"))
}

// checkRestore has no fix, since only the operator knows that the other gateway has stopped.
func (s Subject) checkRestore(ctx context.Context) []Finding {
	switch record, paused, err := restore.Read(ctx, s.Store); {
	case err != nil:
		return []Finding{{Level: Failure, Message: err.Error(), Cure: restoreCure}}
	case paused:
		return []Finding{{
			Level: Warning, Message: "the state is from a backup of " + record.Taken.Local().Format(time.DateTime) + ", and is paused",
			Cure: "stop the gateway that it replaces, start this one, and run `holdfast backup resume`",
		}}
	}
	return nil
}

func (s Subject) checkBreaker(ctx context.Context) []Finding {
	const cure = "find the cause in the log and in `holdfast recovery`; channels and jobs start once the gateway has stayed up, or now with `holdfast channels start ID`"
	if s.Running != nil {
		if until := s.Running.Boot.BreakerUntil; !until.IsZero() {
			return []Finding{{Level: Failure, Message: "the gateway has crashed repeatedly, so channels and jobs wait until " + until.Local().Format(time.DateTime), Cure: cure}}
		}
		return ok("it is not tripped")
	}

	if s.Config.Clustered() {
		return nil // Each node has its own, and says how that stands once it runs.
	}
	switch trips, err := guardian.WouldTrip(ctx, s.Store, s.Config.Recovery, time.Now()); {
	case err != nil:
		return []Finding{{Level: Warning, Message: err.Error(), Cure: "start the gateway, which begins the record of boots anew"}}
	case trips:
		return []Finding{{Level: Failure, Message: "the gateway has crashed repeatedly, so a start now would leave channels and jobs waiting", Cure: cure}}
	}
	return ok("it is not tripped")
}
