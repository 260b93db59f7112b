package session

import (
	"github.com/holdfast-gateway/holdfast/config"
	"github.com/holdfast-gateway/holdfast/persistence"
)

// askUpdate carries out /update, and returns its answer. The outcome is posted later.
func (m *machine) askUpdate(tx *tx, input *Input) string {
	switch {
	case m.tenant != persistence.DefaultTenant || input.Origin.Role != config.RoleOwner:
		return "Only those who run this gateway can update it."
	case !input.empty():
		return "Nothing was updated: /update installs a new release of the gateway, from the source in its config, and takes nothing after it."
	case m.service.Update == nil:
		return "This gateway is part of another program, and cannot update itself."
	case m.settings().Config.Clustered():
		return "Nothing was updated: " + config.ErrRolling.Error() + "."
	case m.settings().Config.Update.From == "":
		return "There is nowhere to update from. Set `update.from` in the config."
	}
	m.service.Update(&tx.Writes, m.name, input.Origin.Route)
	return "I am updating the gateway, and will say here how that went."
}
