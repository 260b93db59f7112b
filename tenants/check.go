package tenants

import (
	"encoding/json"
	"errors"

	"github.com/holdfast-gateway/holdfast/internal/keyring"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// CheckRecord reports why a gateway could not read the settings in a tenant's stored record, or nil.
func CheckRecord(keys *keyring.Keyring, name persistence.Tenant, value []byte) error {
	var stored record
	switch {
	case json.Unmarshal(value, &stored) != nil:
		return errors.New("its record is unreadable")
	case name == persistence.DefaultTenant, stored.State.transient():
		return nil
	}
	_, err := keys.Unseal(sealLabel(name), stored.Settings)
	return err
}
