package bench

import (
	"context"
	"strings"

	"github.com/holdfast-gateway/holdfast/actors/cron/schedule"
	"github.com/holdfast-gateway/holdfast/internal/bench/stock"
)

const (
	soakPeople = 3 // at each door
	soakChunks = 200
	// visitTurns is how long an API caller keeps a session, before leaving it for a new one.
	visitTurns = 10
	// soakRetention has a soak last many times as long as transcripts and records are kept.
	soakRetention = "60s"

	useTools  = "Please use your tools."
	toolsUsed = "The tools have worked."
)

// prepare starts the gateway, and gathers its people: regulars on each channel, visitors on each API,
// one who has tools used, and one who delegates. Some jobs run beside them.
func (s *soak) prepare(ctx context.Context) error {
	s.compactAt(compactWindow * 2)
	s.play(mixed())
	for _, kept := range []string{"transcripts", "records"} {
		s.set("retention."+kept, soakRetention)
	}
	for _, name := range chatChannels() {
		by, err := s.channel(name)
		if err != nil {
			return err
		}
		for range s.times(soakPeople) {
			s.people = append(s.people, s.regular(by))
		}
	}
	for _, by := range []door{s.completions(false), s.completions(true), s.native, s.events()} {
		for range s.times(soakPeople) {
			s.people = append(s.people, s.visitor(by))
		}
	}
	s.people = append(s.people, s.ordering(useTools, toolsUsed), s.ordering(delegate, allEnded))

	if err := s.writeReports("reports", 1); err != nil {
		return err
	}
	if err := s.start(ctx); err != nil {
		return err
	}
	return stock.AddJobs(ctx, s.api, 10, schedule.Spec{Every: "1m"})
}

// regular keeps one conversation, in which every other answer is streamed.
func (s *soak) regular(by door) func(context.Context) error {
	person, turns := s.newID(), 0
	return func(ctx context.Context) error {
		turns++
		return s.ask(ctx, by, person, 1+turns%2*(soakChunks-1))
	}
}

func (s *soak) visitor(by door) func(context.Context) error {
	person, turns := s.newID(), 0
	return func(ctx context.Context) error {
		turns++
		if turns%visitTurns == 0 {
			person = s.newID()
		}
		return s.ask(ctx, by, person, 1+turns%2*(soakChunks-1))
	}
}

func (s *soak) ordering(order, done string) func(context.Context) error {
	person := s.newID()
	return func(ctx context.Context) error {
		answer, err := s.native(ctx, person, order, "")
		if err != nil {
			return err
		}
		return expect(answer, done)
	}
}

// mixed is a model for all of those people.
func mixed() script {
	delegation := delegating(1, harvest, func(*request) {})
	return func(r *request) response {
		switch last := r.Last().Text; {
		case wantsSummary(r):
			return response{Text: noted}
		case strings.HasSuffix(last, useTools):
			return atOnce(readReport(0), sum(0), code("return 1 + 1"))
		case news(r, heading) > 0 && news(r, "sum=42") > 0 && news(r, `"value":2}`) > 0:
			return response{Text: toolsUsed}
		case strings.HasSuffix(last, delegate), news(r, toil) > 0, news(r, harvest) > 0:
			return delegation(r)
		}
		return answering(r)
	}
}
