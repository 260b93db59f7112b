package config_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/config"
)

func TestZonesLoadInAnyLetterCase(t *testing.T) {
	for _, name := range []string{"UTC", "America/New_York", "America/Port-au-Prince", "Europe/Isle_of_Man", "US/Eastern", "Etc/GMT-8", "PRC"} {
		for _, written := range []string{name, strings.ToLower(name), strings.ToUpper(name)} {
			zone, err := config.LoadZone(written)
			require.NoError(t, err, written)
			require.True(t, strings.EqualFold(name, zone.String()), written)
		}
	}
}

func TestAZoneThatIsNotAPlaceIsRefused(t *testing.T) {
	setup(t)
	for name, cause := range map[string]string{
		"Local": "each machine", "EST": "abbreviation", "cst": "abbreviation",
		"Mars/Olympus": "not an IANA", "UTC+8": "not an IANA", "北京": "not an IANA", "Europe": "not an IANA",
	} {
		require.Regexp(t, "^timezone .*"+cause+".*Area/City", onlyProblem(t, local+"timezone: "+name), name)
	}
}

func TestTheZoneDefaultsToTheMachines(t *testing.T) {
	for tz, want := range map[string]string{
		"Asia/Shanghai": "Asia/Shanghai", ":/usr/share/zoneinfo/Europe/Berlin": "Europe/Berlin",
		"CST-8": "Etc/GMT-8", "EST5": "Etc/GMT+5",
	} {
		setup(t, "TZ="+tz)
		require.Equal(t, want, load(t, local).Timezone)
		require.Equal(t, "Asia/Tokyo", load(t, local+"timezone: Asia/Tokyo").Timezone)
	}

	setup(t, "TZ=")
	machine := load(t, local).Timezone
	setup(t, "TZ=nonsense")
	require.Equal(t, machine, load(t, local).Timezone)

	setup(t, "TZ=Asia/Shanghai")
	resolved, err := byHand().Resolve(known())
	require.NoError(t, err)
	require.Equal(t, "UTC", resolved.Timezone)
}
