package persistence

import (
	"fmt"
	"strings"
)

// Validate reports why t cannot name a tenant, or nil.
func (t Tenant) Validate() error {
	if err := validateName("tenant", string(t)); err != nil {
		return err
	}
	return validateSize("the tenant's name", len(t), KeyBytesMax)
}

// Validate reports why a cannot name an actor, or nil.
func (a Address) Validate() error {
	if err := a.Tenant.Validate(); err != nil {
		return err
	}
	if err := validateName("actor kind", a.Kind); err != nil {
		return err
	}
	if err := validateName("actor name", a.Name); err != nil {
		return err
	}
	return validateSize("the actor's address", len(a.Tenant)+len(a.Kind)+len(a.Name), KeyBytesMax)
}

// Validate reports why r cannot be scanned, or nil.
func (r Range) Validate() error {
	if r.Limit < 0 {
		return fmt.Errorf("%w: the scan's limit is %d; use zero for no limit", ErrInvalid, r.Limit)
	}
	if r.Prefix == "" {
		return nil
	}
	return r.Prefix.validate()
}

// Validate reports why every Store refuses c, or nil. It does not check the epoch.
func (c *Commit) Validate() error {
	if err := c.Actor.Validate(); err != nil {
		return err
	}
	if c.Snapshot != nil && len(c.Snapshot) == 0 {
		return fmt.Errorf("%w: the snapshot is empty; use nil to remove it", ErrInvalid)
	}
	if writes := len(c.Consume) + len(c.Send) + len(c.Delete) + len(c.Put); writes > CommitWritesMax {
		return fmt.Errorf("%w: the commit has %d writes, and the limit is %d; split it",
			ErrTooLarge, writes, CommitWritesMax)
	}
	if err := c.validateTargets(); err != nil {
		return err
	}
	return c.validateSizes()
}

func (c *Commit) validateTargets() error {
	for _, envelope := range c.Send {
		if err := c.Receiver(envelope).Validate(); err != nil {
			return fmt.Errorf("send: %w", err)
		}
	}
	for _, key := range c.Delete {
		if err := key.validateWrite(); err != nil {
			return err
		}
	}
	for _, record := range c.Put {
		if err := record.Key.validateWrite(); err != nil {
			return err
		}
		if len(record.Value) == 0 {
			return fmt.Errorf("%w: the value of %q is empty; delete the key instead", ErrInvalid, record.Key)
		}
	}
	return nil
}

func (c *Commit) validateSizes() error {
	total, largest := len(c.Snapshot), len(c.Snapshot)
	for _, envelope := range c.Send {
		total, largest = total+len(envelope.Body), max(largest, len(envelope.Body))
	}
	for _, record := range c.Put {
		total, largest = total+len(record.Value), max(largest, len(record.Value))
	}

	if err := validateSize("a value", largest, ValueBytesMax); err != nil {
		return err
	}
	return validateSize("the commit", total, CommitBytesMax)
}

func (k Key) validate() error {
	if !strings.HasSuffix(string(k), "\x00") {
		return fmt.Errorf("%w: %.64q is not a key; make it with NewKey", ErrInvalid, k)
	}
	return nil
}

func (k Key) validateWrite() error {
	if err := k.validate(); err != nil {
		return err
	}
	if strings.HasPrefix(string(k), snapshotsPart+"\x00") {
		return fmt.Errorf("%w: keys under %q hold snapshots; choose another first part", ErrInvalid, snapshotsPart)
	}
	return validateSize("a key", len(k), KeyBytesMax)
}

func validateName(what, name string) error {
	if name == "" {
		return fmt.Errorf("%w: the %s is empty; name one", ErrInvalid, what)
	}
	if strings.IndexByte(name, 0) >= 0 {
		return fmt.Errorf("%w: the %s %.64q holds a NUL byte; remove it", ErrInvalid, what, name)
	}
	return nil
}

func validateSize(what string, size, limit int) error {
	if size > limit {
		return fmt.Errorf("%w: %s has %d bytes, and the limit is %d", ErrTooLarge, what, size, limit)
	}
	return nil
}
