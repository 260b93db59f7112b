package schedule_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
)

type spec = schedule.Spec

// monday is 09:00 in Berlin.
const monday = "2027-01-04T08:00:00Z"

func instant(t testing.TB, text string) time.Time {
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return at.UTC()
}

// stored returns a schedule as it comes back from a snapshot.
func stored(t testing.TB, s spec, now time.Time) schedule.Schedule {
	t.Helper()
	parsed, err := schedule.Parse(s, now, "Europe/Berlin")
	require.NoError(t, err)
	data, err := json.Marshal(parsed)
	require.NoError(t, err)

	var decoded schedule.Schedule
	require.NoError(t, json.Unmarshal(data, &decoded))
	require.Equal(t, parsed, decoded)
	return decoded
}

func TestWhatPeopleWriteIsUnderstood(t *testing.T) {
	now := instant(t, monday)
	for s, want := range map[spec]string{
		{At: "2027-01-05T10:00:00+08:00"}: "2027-01-05T02:00:00Z",
		{At: "2027-01-05t10:00z"}:         "2027-01-05T10:00:00Z",
		{At: "2027-01-05T10:00:30"}:       "2027-01-05T10:00:30+01:00",
		{At: "2090/7/5 9:00"}:             "2090-07-05T09:00:00+02:00",
		{At: "２０２７－０１－０５　１０：００", Zone: "asia/shanghai"}: "2027-01-05T10:00:00+08:00",
		{At: "20m"}:                 "2027-01-04T08:20:00Z",
		{At: "+2h"}:                 "2027-01-04T10:00:00Z",
		{At: "in 3d"}:               "2027-01-07T08:00:00Z",
		{At: "In 1 hour 5 minutes"}: "2027-01-04T09:05:00Z",
		{At: "２０分钟后"}:               "2027-01-04T08:20:00Z",
		{Every: "1w1.5d"}:           "2027-01-12T20:00:00Z",
		{Every: "1.1s"}:             "2027-01-04T08:00:01.1Z",
		{Cron: "0 9 * * MON-fri"}:   "2027-01-05T09:00:00+01:00",
		{Cron: "０　９，１８　＊　＊　＊"}:                     "2027-01-04T18:00:00+01:00",
		{Cron: "5/20 * * * * ?"}:                   "2027-01-04T08:00:05Z",
		{Cron: "@Daily", Zone: "America/New York"}: "2027-01-05T00:00:00-05:00",
		{Cron: "0 0 * * 7"}:                        "2027-01-10T00:00:00+01:00",
		{Cron: "0 0 * * sat-sun"}:                  "2027-01-09T00:00:00+01:00",
		{Cron: "0 0 13 * friday"}:                  "2027-01-08T00:00:00+01:00",
		{Cron: "0 0 L feb *"}:                      "2027-02-28T00:00:00+01:00",
		{Cron: "0 0 29 2 *"}:                       "2028-02-29T00:00:00+01:00",
	} {
		require.Equal(t, instant(t, want), stored(t, s, now).Next(now), "%+v", s)
	}
}

func TestARefusalHasItsReasonAndTheLocalTime(t *testing.T) {
	for s, reason := range map[spec]string{
		{}:                                 "exactly one",
		{At: "20m", Every: "1h"}:           "exactly one",
		{At: "2027-01-04 09:00"}:           "in the past",
		{At: "2020-01-01T00:00:00Z"}:       "in the past",
		{At: "0m"}:                         "in the past",
		{At: "2027-02-30 09:00"}:           "no such time: day out of range",
		{At: "2027-02-03"}:                 `such as "2027-01-05 09:00"`,
		{At: "tomorrow"}:                   "or an offset",
		{At: "9999-01-01 00:00"}:           "100 years",
		{At: "99999999999999999999w"}:      "100 years",
		{Every: "500ms"}:                   "shortest interval is 1s",
		{Every: "60"}:                      "units",
		{Every: "-1h"}:                     "units",
		{Every: "1M"}:                      "for months",
		{Cron: "0 0 30 2 *"}:               "never fires",
		{Cron: "0 9 * *"}:                  "it has 4 fields",
		{Cron: "0 24 * * *"}:               `the hour "24" is not a number from 0 to 23`,
		{Cron: "0 22-2 * * *"}:             "write 22-23,0-2",
		{Cron: "*/90 * * * *"}:             "use every",
		{Cron: "*/0 * * * *"}:              "from 1 to 60",
		{Cron: "0 0 * * 5#2"}:              "a name such as sun",
		{Cron: "@reboot"}:                  "@daily",
		{Cron: "@every 5m"}:                "as every",
		{Cron: "TZ=UTC 0 9 * * *"}:         "as tz",
		{Cron: strings.Repeat("1,", 1e6)}:  "longer than",
		{Cron: "@daily", Zone: "EST"}:      "abbreviation",
		{Cron: "@daily", Zone: "Local"}:    "Area/City",
		{Cron: "@daily", Zone: "Mars/Rim"}: "not an IANA",
	} {
		_, err := schedule.Parse(s, instant(t, monday), "Europe/Berlin")
		require.ErrorContains(t, err, reason)
		require.ErrorContains(t, err, "it is now Monday 2027-01-04 09:00:00 in Europe/Berlin")
	}
}

func TestTheStoredFormAndTheDescriptionAreStable(t *testing.T) {
	for s, want := range map[spec][2]string{
		{At: "20m"}:           {`{"at":"2027-01-04T08:20:00Z","tz":"Europe/Berlin"}`, "at 2027-01-04 09:20:00 in Europe/Berlin"},
		{Every: "2h"}:         {`{"every":"2h","anchor":"2027-01-04T08:00:00Z","tz":"Europe/Berlin"}`, "every 2h"},
		{Cron: "0 9 * * 1-5"}: {`{"cron":"0 9 * * 1-5","tz":"Europe/Berlin"}`, `cron "0 9 * * 1-5" in Europe/Berlin`},
	} {
		parsed := stored(t, s, instant(t, monday))
		data, err := json.Marshal(parsed)
		require.NoError(t, err)
		require.Equal(t, want, [2]string{string(data), parsed.String()})
		require.Equal(t, s.At != "", parsed.Once())
	}
}

func TestADamagedScheduleNeverFires(t *testing.T) {
	for _, s := range []schedule.Schedule{{}, {Every: "0s"}, {Cron: "@daily", Zone: "Mars/Rim"}, {Cron: " ", Zone: "UTC"}} {
		require.Zero(t, s.Next(instant(t, monday)))
		require.Equal(t, "UTC", s.Location().String())
	}
}

func FuzzWhatIsAcceptedFiresInTheFuture(f *testing.F) {
	for _, text := range []string{"in 3d", "1h30m", "2027-03-28 02:30", "*/5 1-3 L feb mon-sun", "0 0 0 29 2 ?", "@daily"} {
		f.Add(text, uint32(0))
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		now := instant(t, monday).Add(time.Duration(seconds) * time.Second)
		for _, s := range []spec{{At: text}, {Every: text}, {Cron: text}} {
			if _, err := schedule.Parse(s, now, "Europe/Berlin"); err != nil {
				continue
			}
			parsed := stored(t, s, now)
			next := parsed.Next(now)
			require.True(t, next.After(now))

			count, newest := parsed.Due(now.Add(time.Nanosecond), next, 2)
			require.Equal(t, 1, count)
			require.Equal(t, []time.Time{next}, newest)
		}
	})
}
