package media

import (
	"bytes"
	"encoding/xml"
	"image"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// Whatever its parts hold, an Office file gives text, or an error that is worded for its sender.
func FuzzOfficeParts(f *testing.F) {
	f.Add(`<d><p><numId val="1"/><t>a</t><tab/><del><t>b</t></del></p><tr><tc><gridSpan val="2"/><t>中</t></tc></tr><footnote id="2"/></d>`, `<n><tc/><tr/></n>`)
	f.Add(`<s><row r="2"><c r="B2" t="s"><v>0</v></c><c s="1"><v>45000.5</v></c><c><f>A1</f></c></row></s>`, `<t><si><t>a&#9;b</t><rPh/></si></t>`)
	f.Fuzz(func(t *testing.T, body, attached string) {
		docx := zipOf(t, "_rels/.rels", rels("officeDocument", "word/d.xml"), "word/d.xml", body,
			"word/_rels/d.xml.rels", rels("footnotes", "n.xml"), "word/n.xml", attached)

		for _, file := range [][]byte{docx, xlsxOf(t, body, attached)} {
			if text, err := officeText(t.Context(), file); err != nil {
				require.Contains(t, []error{errBadOffice, errNoText, errTooMuch}, err)
			} else {
				require.True(t, utf8.ValidString(text))
				require.NotEmpty(t, strings.TrimSpace(text))
			}
		}
	})
}

// What was typed in a cell comes back, and cannot pass for another cell or row.
func FuzzCells(f *testing.F) {
	f.Add("a\tb\n3\t<c> & 名称", "45000.25", `yyyy"年"m"月"`)
	f.Add(`"q"`, "-1e400", `[Red]0.0%;[h]:mm\`)
	f.Fuzz(func(t *testing.T, typed, number, code string) {
		var escaped strings.Builder
		require.NoError(t, xml.EscapeText(&escaped, []byte(typed)))
		if typed == "" || strings.Contains(escaped.String(), "\ufffd") || strings.Contains(typed, "_x000D_") {
			t.Skip("no cell holds it")
		}

		text, err := officeText(t.Context(), xlsxOf(t, `<s><row><c r="B1" t="s"><v>0</v></c></row></s>`, "<t><si><t>"+escaped.String()+"</t></si></t>"))
		require.NoError(t, err)
		_, row, _ := strings.Cut(text, "\n")
		require.Contains(t, []string{"1\t\t" + typed + "\n", "1\t\t" + strconv.Quote(typed) + "\n"}, row)
		require.Equal(t, []int{2, 1}, []int{strings.Count(row, "\t"), strings.Count(row, "\n")})

		if shown := kindOfCode(code).show(number, false); shown != number {
			require.Regexp(t, `^(NaN%?|[-+\d.eInf]+%?|\d{4,5}-\d\d-\d\d( \d\d:\d\d:\d\d)?|\d+:\d\d:\d\d)$`, shown)
		}
	})
}

// Whatever its metadata says, a picture is only turned.
func FuzzExif(f *testing.F) {
	f.Add(exifOf(6))
	picture := asJPEG(f, grain(3, 2, 8))
	f.Fuzz(func(t *testing.T, exif []byte) {
		for _, name := range []string{"jpeg", "png", "webp", "tiff"} {
			orientationOf(name, exif)
		}

		segment := append([]byte(exifPrefix), exif[:min(len(exif), 240)]...)
		out, err := fit(t.Context(), slices.Concat(picture[:2], []byte{0xff, 0xe1, 0, byte(len(segment) + 2)}, segment, picture[2:]))
		require.NoError(t, err)
		size, _, err := image.DecodeConfig(bytes.NewReader(out.Data))
		require.NoError(t, err)
		require.ElementsMatch(t, []int{3, 2}, []int{size.Width, size.Height})
	})
}

// A sender's name for a file becomes one that means nothing to a path, a shell or a terminal.
func FuzzFileName(f *testing.F) {
	f.Add(`..\..\-rf 报告 $(x).tar.gz.`)
	f.Fuzz(func(t *testing.T, given string) {
		name := safeName(given)
		require.LessOrEqual(t, len(name.stem), stemBytesMax)
		require.NotRegexp(t, `^[-.]`, name.stem)
		require.False(t, strings.ContainsFunc(name.stem+name.extension, func(r rune) bool {
			return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("._-", r)
		}))
	})
}
