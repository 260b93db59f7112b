package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/runes"
)

const (
	listingBytesMax = 30_000
	// descriptionBytesMin is the shortest cut that still says what a skill is for.
	descriptionBytesMin = 60

	skillsIntro = "\n\nSkills: when a task fits one, first load its SKILL.md with the read tool, then follow it. " +
		"In a skill, {baseDir} and relative paths mean the folder of its SKILL.md."
	ellipsis = "…"
)

// listing is the skills that a model is told of.
type listing struct {
	skills  []Skill
	secrets bool // whether to say how a skill gets its secrets
}

func listingOf(skills []Skill, who audience) listing {
	return listing{secrets: who != forMember, skills: slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool {
		return !s.On || !s.ModelInvocable || s.ownersOnly && who == forMember
	})}
}

func (l listing) bytes() int { return len(l.within(listingBytesMax)) }

// within gives up, in turn: the ends of long descriptions, the paths that follow one
// pattern, all descriptions, and the last skills.
func (l listing) within(room int) string {
	if len(l.skills) == 0 {
		return ""
	}
	room = min(room, listingBytesMax)
	if text, fits := l.described("", room); fits {
		return text
	}

	usual := l.usualFolder()
	if text, fits := l.described(usual, room); fits {
		return text
	}

	const more = "\n[%d more skills are left out for length. To find them, use ls.]"
	var out strings.Builder
	out.WriteString(intro(usual))
	for i, s := range l.skills {
		line := l.line(s, usual, 0)
		if out.Len()+len(line)+len(more)+2 > room { // The count has up to two digits more than its verb.
			fmt.Fprintf(&out, more, len(l.skills)-i)
			break
		}
		out.WriteString(line)
	}
	return out.String()
}

// described lists every skill with a description, if there is room for a useful one.
func (l listing) described(usual string, room int) (text string, fits bool) {
	var out strings.Builder
	out.WriteString(intro(usual))
	room -= out.Len()

	wants := make([]int, len(l.skills))
	for i, s := range l.skills {
		wants[i] = len(s.Description)
		room -= len(l.line(s, usual, 0)) + len(": ")
	}
	share := fairShare(wants, room)
	if share < min(descriptionBytesMin, slices.Max(wants)) {
		return "", false
	}
	for _, s := range l.skills {
		out.WriteString(l.line(s, usual, share))
	}
	return out.String(), true
}

func intro(usual string) string {
	if usual == "" {
		return skillsIntro
	}
	return skillsIntro + " Where no path is given, it is " + filepath.Join(usual, "NAME", skillFile) + "."
}

func (l listing) line(s Skill, usual string, descriptionBytes int) string {
	line := "\n- " + s.Name
	if usual == "" || s.Path != usual+"/"+s.Name+"/"+skillFile {
		line += " (" + s.Path + ")"
	}
	if l.secrets && len(s.Secrets) > 0 {
		line += " [" + secretsHint(s) + "]"
	}

	switch {
	case descriptionBytes == 0:
		return line
	case len(s.Description) > descriptionBytes:
		return line + ": " + runes.Prefix(s.Description, descriptionBytes-len(ellipsis)) + ellipsis
	}
	return line + ": " + s.Description
}

func secretsHint(s Skill) string {
	return fmt.Sprintf("for its secrets, pass skill: %q to exec", s.Name)
}

// usualFolder returns the folder that holds the most skills.
func (l listing) usualFolder() (usual string) {
	counts := map[string]int{}
	for _, s := range l.skills {
		folder := filepath.Dir(filepath.Dir(s.Path))
		if counts[folder]++; counts[folder] > counts[usual] {
			usual = folder
		}
	}
	return usual
}
