package markdown_test

import (
	"context"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/holdfast-gateway/holdfast/agent/tools/web/markdown"
)

func convert(ctx context.Context, source string) (markdown.Page, error) {
	return markdown.Convert(ctx, []byte(source), &url.URL{Scheme: "https", Host: "site.test", Path: "/docs/page"})
}

func check(t *testing.T, cases map[string]string) {
	for source, want := range cases {
		page, err := convert(t.Context(), source)
		require.NoError(t, err)
		require.Equal(t, want, page.Text, source)
	}
}

func TestTextKeepsItsForm(t *testing.T) {
	check(t, map[string]string{
		"<H1>标题</H1><p>One <b>two</b>\r\n<em>three</em><p>was <s>$5</s>": "# 标题\n\nOne **two** *three*\n\nwas ~~$5~~",
		"<ol start=3><li>a<ul><li>b</ul><li>c</ol>":                      "3. a\n   \n   - b\n4. c",
		"<p>a_b * Vec&lt;T&gt; &amp;lt; 1 < 2 <code>x&lt;y</code>":       "a_b * Vec<T> &lt; 1 < 2 `x<y`",
		"<pre><code class=language-go><span>if</span> a {\n\tb()\n}":     "```go\nif a {\n\tb()\n}\n```",
		"<dl><dt>term<dd>meaning</dl>":                                   "term\n\nmeaning",
		"<font><p>one</font><font><p>two</font>":                         "one\n\ntwo",
		"<svg><title/><style/></svg><script src=x /><p>after":            "after",
	})
}

func TestWhatIsNotShownIsLeftOut(t *testing.T) {
	check(t, map[string]string{
		"<style>p{}</style><script>if (a<b) x('<p>')</script>a<!-- x -->b<template>x</template>": "ab",
		`a<p hidden>x<p style="color:red; DISPLAY : none">x<p>b<i aria-hidden=true>x</i>`:        "a\n\nb",
		`a<font style="visibility:hidden">x</font><dialog>x</dialog><svg><text>x</text></svg>`:   "a",
		`<div id="js_content" style="visibility: hidden;">正文</div>`:                              "正文",
		`<p hidden=until-found>a</p><noscript><p>b</p></noscript>`:                               "a\n\nb",
	})
}

func TestLinksAreAbsoluteAndHoldNoData(t *testing.T) {
	check(t, map[string]string{
		`<a href="../a?b=1&amp;c=2" title=x>a</a> <a href="//other.test/">b</a>`: "[a](https://site.test/a?b=1&c=2) [b](https://other.test/)",
		`<base href="/v2/"><img src=a.png alt=Chart>`:                            "![Chart](https://site.test/v2/a.png)",
		`<img src="data:image/gif;base64,AA" data-src="/real.png">`:              "![](https://site.test/real.png)",
		`<img src=" DATA:image/png;base64,AA" alt=Logo> <a href="data:,x">a</a>`: "Logo a",
		`<a href="javascript:go()">a</a> <a href="#top">b</a><a href="/x"></a>`:  "a b",
	})
}

func TestTheMainContentComesFirst(t *testing.T) {
	check(t, map[string]string{
		"<nav>menu</nav><p>banner</p><main hidden>x</main><main>story</main><footer>end</footer>": "story\n\nbanner\n\nend\n\nmenu",
		"<p>banner</p><div role=main>story</div>":                                                 "story\n\nbanner",
		"<p>banner</p><article>story</article>":                                                   "story\n\nbanner",
		"<p>posts</p><article>one</article><article>two</article>":                                "posts\n\none\n\ntwo",
	})
}

func TestTablesAreKept(t *testing.T) {
	check(t, map[string]string{
		"<table><caption>Prices</caption><thead><tr><th>名<th>价<tbody>\n<tr> <td>a|b<td><p>1<p>2</table>": "Prices\n\n| 名 | 价 |\n|---|---|\n| a\\|b | 1<br>2 |",
		"<table><tr><td colspan=2>a<td rowspan=2>b<td>c<tr><td>d<td>e<td>f":                              "| a |  | b | c |\n|---|---|---|---|\n| d | e |  | f |",
		"<table><tr><td>a<tr><td>b<td><ul><li>c<li>d":                                                    "| a |  |\n|---|---|\n| b | - c<br>- d |",
		"<table><tr><td>layout<td><table><tr><td>a<td>b</table></table>":                                 "layout\n\n| a | b |\n|---|---|",
	})
}

func TestTheTitleIsGivenApart(t *testing.T) {
	page, err := convert(t.Context(), "<svg><title>icon</title></svg><title>\n Tom &amp;\n Jerry</title>text")
	require.NoError(t, err)
	require.Equal(t, markdown.Page{Title: "Tom & Jerry", Text: "text"}, page)
}

func TestACancelledConversionGivesAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := convert(ctx, "<p>text")
	require.ErrorIs(t, err, context.Canceled)
}

func FuzzConvert(f *testing.F) {
	f.Add("<main><table><tr><td rowspan=2><b><code>a</code></b><td><ol start=-1><li><a href=x><h3>b</h3></a></table><pre>`</pre>")
	f.Add("<p><font><a href=y><blockquote><s><img src=z alt=中></a><hr><svg><title/></svg><nav><br><noscript><select>")
	f.Fuzz(func(t *testing.T, source string) {
		if page, err := convert(t.Context(), source); err == nil && utf8.ValidString(source) {
			require.True(t, utf8.ValidString(page.Text))
		}
	})
}

// Text reaches the model as it was written, whatever elements it is in, unless one of them hides it.
func FuzzTextSurvivesItsMarkup(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3, 4, 5, 6, 7}, "a<b>&amp;*中*")
	f.Add([]byte{9, 8, 10, 11, 12, 13, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3}, "x")
	opened := []string{
		"<main>", "<p>", "<b>", "<ul><li>", "<blockquote>", "<a href=/x>", "<h2>", "<code>", "<table><tr><td>y<td>", "<nav>", "<em>", "<pre>", "<ol><li>", "<s>",
	}
	f.Fuzz(func(t *testing.T, tags []byte, word string) {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' || r == '|' }) {
			t.Skip("spaces are folded, and a table escapes its bars")
		}
		var source string
		for _, tag := range tags[:min(len(tags), 40)] {
			source += opened[int(tag)%len(opened)]
		}
		word = "Q" + word + "Q"

		page, err := convert(t.Context(), source+"<span hidden>UNSEEN"+html.EscapeString(word)+"</span>"+html.EscapeString(word))
		require.NoError(t, err)
		require.Equal(t, 1, strings.Count(page.Text, word), "%s gives %s", source, page.Text)
	})
}
