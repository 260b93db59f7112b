package update

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/holdfast-gateway/holdfast/internal/doctor"
	"github.com/holdfast-gateway/holdfast/persistence/badger"
)

// Doctor returns the check of updates. Its fix ends one whose updater was killed.
func Doctor(folder Folder, hostOf func(Folder, Site) (Host, error)) doctor.Check {
	return doctor.Check{Name: "update", Run: func(context.Context) []doctor.Finding {
		list, err := folder.List()
		if err != nil {
			return []doctor.Finding{{Level: doctor.Warning, Message: "the record of updates cannot be read: " + err.Error(), Cure: "no update can begin until it is mended or removed"}}
		}
		if len(list) == 0 {
			return []doctor.Finding{{Level: doctor.OK, Message: "no update is on record"}}
		}

		holder, held := badger.Holder(folder.StateDir)
		finding := list[0].finding(held && holder != os.Getpid())
		if last := list[0]; last.Interrupted() {
			finding.Fix = func(ctx context.Context) error {
				host, err := hostOf(folder, last.Site)
				if err != nil {
					return err
				}
				end, err := Mend(ctx, folder, last.ID, host)
				if err == nil && end.Outcome == Stopped {
					return errors.New("the gateway has failed its verification")
				}
				return err
			}
		}
		return []doctor.Finding{finding}
	}}
}

func (s Standing) finding(gatewayUp bool) doctor.Finding {
	name := "the update of " + s.Started.Local().Format(time.DateTime)
	switch {
	case s.Running:
		return doctor.Finding{Level: doctor.OK, Message: fmt.Sprintf("%s is under way, in the phase %q", name, s.Phase)}
	case !s.Done():
		return doctor.Finding{Level: doctor.Failure, Message: name + " has not ended. " + s.Summary(), Cure: "run `holdfast doctor --fix`"}
	case s.Outcome == Stopped && !gatewayUp:
		return doctor.Finding{Level: doctor.Failure, Message: s.Summary(), Cure: "mend the cause and start the gateway, or go back to that state and to updates/previous"}
	}
	return doctor.Finding{Level: doctor.OK, Message: fmt.Sprintf("%s ended as %q", name, s.Outcome)}
}
