package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"filippo.io/age"

	"github.com/holdfast-gateway/holdfast/internal/archive"
)

const (
	ageMark              = "age-encryption.org/"
	passphraseRunesLeast = 12
)

// ErrLocked reports an encrypted backup that was not given its key.
var ErrLocked = errors.New("the backup is encrypted")

// Keys lock and open backups, in the format of age. The zero value leaves one unencrypted.
type Keys struct {
	Passphrase string
	Recipients []string // public keys, to lock with
	Identities string   // the text of a file of private keys, to open with
}

// Locks reports whether a backup would be encrypted.
func (k Keys) Locks() bool { return k.Passphrase != "" || len(k.Recipients) > 0 }

// recipients prefers public keys, since a passphrase may be in the environment for other backups.
func (k Keys) recipients() ([]age.Recipient, error) {
	if len(k.Recipients) > 0 {
		recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(k.Recipients, "\n")))
		if err != nil { // It may be the private key, so it is not quoted.
			return nil, errors.New("a recipient is not a public key of age; give the one that `age-keygen` prints, which starts with age1")
		}
		return recipients, nil
	}
	if utf8.RuneCountInString(k.Passphrase) < passphraseRunesLeast {
		return nil, fmt.Errorf("the passphrase is shorter than %d characters; choose a longer one", passphraseRunesLeast)
	}
	recipient, err := age.NewScryptRecipient(k.Passphrase)
	return []age.Recipient{recipient}, err
}

// lock returns what a backup is written to. Closing it ends the stream, and not the file.
func (k Keys) lock(file io.Writer) (io.WriteCloser, error) {
	if !k.Locks() {
		return unlocked{file}, nil
	}
	recipients, err := k.recipients()
	if err != nil {
		return nil, err
	}
	return age.Encrypt(file, recipients...)
}

type unlocked struct{ io.Writer }

func (unlocked) Close() error { return nil }

func (k Keys) identities() (identities []age.Identity, err error) {
	if k.Identities != "" {
		if identities, err = age.ParseIdentities(strings.NewReader(k.Identities)); err != nil {
			return nil, errors.New("the identity file holds no private key of age; give the file that `age-keygen` wrote")
		}
	}
	if k.Passphrase != "" {
		identity, err := age.NewScryptIdentity(k.Passphrase)
		return append(identities, identity), err
	}
	if len(identities) == 0 {
		return nil, fmt.Errorf("%w; give its passphrase with --passphrase-file, or its private key with --identity", ErrLocked)
	}
	return identities, nil
}

// open returns the stream in a backup's file.
func (k Keys) open(file io.Reader) (_ io.Reader, encrypted bool, _ error) {
	buffered := bufio.NewReader(file)
	if start, _ := buffered.Peek(len(ageMark)); string(start) != ageMark {
		return buffered, false, nil
	}
	identities, err := k.identities()
	if err != nil {
		return nil, true, err
	}

	stream, err := age.Decrypt(buffered, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, true, fmt.Errorf("%w, and the passphrase or identity does not open it; give the one that it was made with", ErrLocked)
	} else if err != nil {
		return nil, true, fmt.Errorf("%w: its encrypted start is cut short or altered; use another copy", archive.ErrInvalid)
	}
	return stream, true, nil
}
