package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/internal/paths"
)

const statePlace = "state_dir"

// sharedPlaces returns the folders that all nodes must have in common, by their keys in the config.
func sharedPlaces(cfg *config.Config) map[string]string {
	places := map[string]string{statePlace: cfg.StateDir}
	for id, a := range cfg.Agents {
		if _, inside := paths.Below(cfg.StateDir, a.Workspace); !inside {
			places["agents."+id+".workspace"] = a.Workspace
		}
	}
	return places
}

// token is an empty file with a random name, which one node makes and locks for the others to find.
type token struct {
	Place string `json:"place"`
	Nonce string `json:"nonce"`
}

// sighting is what another node finds of a token.
type sighting struct {
	Seen   bool `json:"seen"`
	Locked bool `json:"locked"`
}

func (t token) name() string { return ".holdfast-doctor-" + t.Nonce }

// open does not follow or wait on what an agent may have put in the token's place.
func (t token) open(dir string, flags int) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, filepath.Base(t.name())), flags|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
}

func (t token) lay(dir string) (remove func(), _ error) {
	file, err := t.open(dir, os.O_RDWR|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	_ = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) // The others see if that has failed.
	return func() { _, _ = file.Close(), os.Remove(file.Name()) }, nil
}

func (t token) lookFor(dir string) sighting {
	if dir == "" {
		return sighting{}
	}
	file, err := t.open(dir, os.O_RDONLY)
	if err != nil {
		return sighting{}
	}
	defer file.Close()
	return sighting{Seen: true, Locked: errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)}
}

// checkVolume lays two tokens in each place. The others have looked for the first before it was there,
// which shows whether their file system remembers that a file was absent.
func (p *Peers) checkVolume(ctx context.Context) (found []Finding) {
	if p.runtime.Cluster.Ready() != nil {
		return nil // The check of the nodes says why.
	}
	places := sharedPlaces(p.config())
	var sought, tokens []token
	for _, place := range slices.Sorted(maps.Keys(places)) {
		sought = append(sought, token{place, rand.Text()})
	}
	p.ask(ctx, sought)

	for _, first := range sought {
		pair, dir := []token{first, {first.Place, rand.Text()}}, places[first.Place]
		var failed error
		for _, t := range pair {
			if remove, err := t.lay(dir); err != nil {
				failed = err
			} else {
				defer remove()
			}
		}
		switch {
		case failed == nil:
			tokens = append(tokens, pair...)
		case first.Place == statePlace: // A workspace may be read-only, or not have been made yet.
			return []Finding{{Level: Failure, Message: "the state directory cannot be written: " + failed.Error(), Cure: "mount it for writing, and give it to the gateway's user"}}
		}
	}

	said := slices.SortedFunc(maps.Values(p.ask(ctx, tokens)), func(a, b testimony) int { return cmp.Compare(a.Node, b.Node) })
	return judgeVolume(tokens, said)
}

// judgeVolume takes the tokens in pairs.
func judgeVolume(tokens []token, said []testimony) (found []Finding) {
	for _, theirs := range said {
		for i := 0; i+1 < min(len(tokens), len(theirs.Sightings)); i += 2 {
			switch place, sought, fresh := tokens[i].Place, theirs.Sightings[i], theirs.Sightings[i+1]; {
			case !fresh.Seen:
				found = append(found, Finding{
					Level: Failure, Message: fmt.Sprintf("the node %s cannot read a file that this one has put in %s, so they do not share it", theirs.Node, place),
					Cure: "mount one volume there on every node, and run all as one user; until then, agents' files and tenants' secrets depend on the node",
				})
			case !sought.Seen:
				found = append(found, Finding{
					Level: Warning, Message: fmt.Sprintf("the node %s is late to see new files in %s", theirs.Node, place),
					Cure: "have its mount cache less; on NFS, with lookupcache=positive,actimeo=1",
				})
			case !fresh.Locked && place == statePlace:
				found = append(found, Finding{
					Level: Failure, Message: fmt.Sprintf("a lock in %s does not reach the node %s, so two nodes could undo each other's edits", place, theirs.Node),
					Cure: "use a file system that carries flock between machines; on NFS, mount without nolock and local_lock",
				})
			}
		}
	}
	switch {
	case found != nil:
		return listed(found, "mend those first")
	case len(said) == 0:
		return ok("no other node has answered, so there is none to compare it with")
	}
	return ok("%d other node(s) share this one's files and locks, in %d folder(s)", len(said), len(tokens)/2)
}
