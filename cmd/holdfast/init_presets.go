package main

import (
	"os"
	"slices"
)

const customProvider = "custom"

// preset is a provider that init knows. All of them speak openai-chat.
type preset struct {
	id       string
	title    string
	baseURL  string
	model    string // empty if it depends on what the user has installed
	variable string // where its key is usually kept; empty if it needs none
}

func presets() []preset {
	return []preset{
		{"openai", "OpenAI", "https://api.openai.com/v1", "gpt-5.5", "OPENAI_API_KEY"},
		{"anthropic", "Anthropic", "https://api.anthropic.com/v1", "claude-sonnet-5-5", "ANTHROPIC_API_KEY"},
		{"openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "openrouter/auto", "OPENROUTER_API_KEY"},
		{"deepseek", "DeepSeek", "https://api.deepseek.com", "deepseek-flash", "DEEPSEEK_API_KEY"},
		{"gemini", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3.8-flash", "GEMINI_API_KEY"},
		{"ollama", "Ollama, with a model that you have pulled", "http://127.0.0.1:11434/v1", "", ""},
		{customProvider, "any other OpenAI-compatible server", "", "", ""},
	}
}

func presetByID(id string) preset {
	all := presets()
	return all[slices.IndexFunc(all, func(p preset) bool { return p.id == id })]
}

func providerChoices() []choice {
	var choices []choice
	for _, p := range presets() {
		choices = append(choices, choice{p.id, p.title})
	}
	return choices
}

// providerWithKey returns the first provider whose key is in the environment, if any.
func providerWithKey() string {
	for _, p := range presets() {
		if os.Getenv(p.variable) != "" {
			return p.id
		}
	}
	return ""
}
