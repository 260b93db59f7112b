package mcp

import (
	"slices"
	"strings"

	"github.com/holdfast-gateway/holdfast/internal/plainjson"
)

// schema is the part of JSON Schema that Anthropic, OpenAI and Gemini all take. Each
// refuses a whole request for one tool, so the rest is put in words or dropped. The
// server checks a call against its own schema anyway.
type schema struct {
	Type        string             `json:"type,omitempty"` // one type; empty for any
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`     // set for every array
	Properties  map[string]*schema `json:"properties,omitzero"` // set for every object
	Required    []string           `json:"required,omitempty"`  // only names among Properties
	AnyOf       []*schema          `json:"anyOf,omitempty"`     // alone, and never at the top
}

// union returns the shortest schema that allows each of the choices.
func union(choices []*schema) *schema {
	if len(choices) == 1 {
		return choices[0]
	}

	var kept []*schema
	seen := map[string]bool{}
	for _, choice := range choices {
		options := choice.AnyOf
		if options == nil {
			options = []*schema{choice}
		}
		for _, option := range options {
			key := string(plainjson.Encode(option))
			if !seen[key] && (len(kept) == 0 || !kept[len(kept)-1].absorb(option)) {
				kept = append(kept, option)
			}
			seen[key] = true
		}
	}

	if i := slices.IndexFunc(kept, func(s *schema) bool { return s.Type == "" }); i >= 0 {
		return kept[i]
	}
	if len(kept) == 1 {
		return kept[0]
	}
	return &schema{AnyOf: kept}
}

// absorb joins two lists of strings that mean the same.
func (s *schema) absorb(other *schema) bool {
	if s.Enum == nil || other.Enum == nil || s.Description != other.Description {
		return false
	}
	s.Enum = append(s.Enum, slices.DeleteFunc(other.Enum, func(v string) bool { return slices.Contains(s.Enum, v) })...)
	return true
}

// describe puts words before those that a schema has. Those of a choice go to its first option.
func (s *schema) describe(words string) *schema {
	target := s
	if len(s.AnyOf) > 0 {
		target = s.AnyOf[0]
	}
	target.Description = strings.TrimSpace(words + " " + target.Description)
	return s
}
