package holdfasttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

const telegramDataBytesMax = 64

// TelegramButton is a button under a message.
type TelegramButton struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// TelegramPress is a person's press of a button.
type TelegramPress struct {
	Chat    int64
	From    int64 // zero: the person whose private chat this is
	Message int64 // zero: the newest that has such a button
	Label   string
}

type telegramKeyboard struct {
	Rows [][]TelegramButton `json:"inline_keyboard"`
}

type telegramWirePress struct {
	ID      string               `json:"id"`
	From    telegramUser         `json:"from"`
	Message *telegramWireMessage `json:"message"`
	Data    string               `json:"data"`
}

// Press queues a press, and returns the update's id. It panics if the chat shows
// no such button.
func (t *Telegram) Press(press TelegramPress) int64 {
	defer t.change()()

	for _, shown := range slices.Backward(t.chats[press.Chat]) {
		i := slices.IndexFunc(shown.Buttons, func(b TelegramButton) bool { return b.Label == press.Label })
		if i < 0 || press.Message != 0 && press.Message != shown.ID {
			continue
		}

		message := t.newMessage(press.Chat, t.bot())
		id := "press-" + strconv.FormatInt(message.ID, 10)
		message.ID, message.Text = shown.ID, shown.Text
		message.Thread, message.IsTopic = shown.Thread, shown.Thread != 0

		from := telegramPerson(cmp.Or(press.From, press.Chat), "")
		payload, _ := json.Marshal(telegramWirePress{id, from, message, shown.Buttons[i].Data}) // plain data cannot fail
		return t.enqueue("callback_query", payload)
	}
	panic(fmt.Sprintf("holdfasttest: Telegram chat %d shows no button %q", press.Chat, press.Label))
}

// Answers returns the notice, mostly empty, of each answer to a press.
func (t *Telegram) Answers() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.answers)
}

func (t *Telegram) answerCallbackQuery(call TelegramCall) *TelegramRefusal {
	var params struct {
		ID string `json:"callback_query_id"`
	}
	if json.Unmarshal(call.Body, &params) != nil || params.ID == "" {
		return telegramBadRequest("query is too old and response timeout expired or query ID is invalid")
	}

	defer t.change()()
	t.answers = append(t.answers, call.Text)
	return nil
}

func checkTelegramButtons(call TelegramCall) *TelegramRefusal {
	for _, button := range call.Buttons {
		if button.Data == "" || len(button.Data) > telegramDataBytesMax {
			return telegramBadRequest("BUTTON_DATA_INVALID")
		}
	}
	return nil
}
