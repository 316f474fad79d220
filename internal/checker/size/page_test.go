package size

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/ianlancetaylor/demangle"

	"github.com/twincc/twincc/internal/format"
	"github.com/twincc/twincc/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const hostile = `</script><img src=x onerror="document.title='run'"><!-- /* DATA */ $& &amp;`

// accountOf has so many kernels on each of two targets, and a second file with one copy.
func accountOf(count int) *Account {
	kernels := []format.Symbol{kernel(hostile, 60*uint64(count), 1)}
	for i := range count - 1 {
		name := fmt.Sprintf("_ZN3lib4scanILi%dEEEvPf", i)
		if i%2 == 1 {
			name = fmt.Sprintf("_ZN3lib7copy%03dILi%dEEEvPf", i%1000, i)
		}
		kernels = append(kernels, kernel(name, uint64(200+i%7), 1))
	}
	a := &Account{}
	add(a, "libfoo.so", image("sm_80", kernels...), image("sm_90", kernels...))
	add(a, hostile, image("sm_90", kernels[1]))
	return a
}

type browser struct {
	t   testing.TB
	ctx context.Context
}

func openPage(t testing.TB, a *Account) browser {
	env := testkit.NeedTools(t, "chromium")
	page, err := a.Page(hostile)
	path := filepath.Join(t.TempDir(), "size.html")
	if err = errors.Join(err, os.WriteFile(path, page, 0o600)); err != nil {
		t.Fatal(err)
	}
	program := env.Command("", "chromium-headless-shell")
	if program.Err != nil {
		program = env.Command("", "chromium")
	}
	// Whatever the browser leaves in its working directory stays out of the sources.
	t.Chdir(filepath.Dir(path))
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program.Path), chromedp.Env(env...),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 800))
	b.open("file://" + path)
	return b
}

// open loads the page afresh.
func (b browser) open(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address), chromedp.WaitVisible(chromedp.CSS("#list button")))
	b.text(`window.failures = [], addEventListener("error", e => failures.push(e.message)), ""`)
	b.t.Cleanup(func() { b.expect(`JSON.stringify(failures)`, "[]") })
}

// travel goes back or forward in the history, and waits for the page to follow.
func (b browser) travel(steps int) {
	b.t.Helper()
	b.text(fmt.Sprintf(`document.body.className = "", addEventListener("popstate", () => document.body.className = "arrived"), history.go(%d), ""`, steps))
	b.do(chromedp.WaitVisible(chromedp.CSS("body.arrived")))
}

// labels gives the names in the list, each followed by "|".
const labels = `"|" + [...document.querySelectorAll("#list .name")].map(e => e.textContent + "|").join("")`

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) text(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

func (b browser) expect(expression, want string) {
	b.t.Helper()
	if got := b.text(expression); !strings.Contains(got, want) {
		b.t.Errorf("%s is %.300q, which lacks %q", expression, got, want)
	}
}

func (b browser) shows(selector, want string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("document.querySelector(%q).textContent", selector), want)
}

func (b browser) set(id, value string) {
	b.t.Helper()
	b.text(fmt.Sprintf(`{ const e = document.getElementById(%q); e.value = %q;
		for (const kind of ["input", "change"]) e.dispatchEvent(new Event(kind)); "" }`, id, value))
}

// Each step here divides all the kernels anew, so the other tests use a small page.
func TestPageWithManyKernels(t *testing.T) {
	b := openPage(t, accountOf(50_000))
	b.shows("#total", "26.3 MB stored · 26.3 MB unpacked · 50,000 kernels · 200 B duplicated, up to 2 copies")
	b.shows("#list li", "lib::scan10.2 MB")
	b.do(chromedp.MouseClickXY(60, 300))
	b.shows("#total", "25,000 kernels")
	b.shows("#list .remark", "24,800 more")
	b.set("search", "scan<4242> sm_90")
	b.shows("#total", "200 B stored · 200 B unpacked · 1 kernel")
}

func TestPageInABrowser(t *testing.T) {
	b := openPage(t, accountOf(100))
	b.expect(`String(document.getElementById("map").getContext("2d").getImageData(20, 200, 1, 1).data[3])`, "255")

	// The largest template is at the top left.
	b.do(chromedp.MouseClickXY(60, 300))
	b.shows("#path", "Alllib::scan")
	b.shows("#total", "50 kernels")
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), "SCAN<42> sm_90"))
	b.shows("#total", "200 B stored · 200 B unpacked · 1 kernel")
	b.do(chromedp.Click(chromedp.CSS("#list button")))
	b.shows("#name", "void lib::scan<42>(float*)")
	b.shows("#list", "sm_90200 B")
	b.set("search", "")
	b.do(chromedp.KeyEvent(kb.Escape), chromedp.KeyEvent(kb.Escape))
	b.shows("#total", "100 kernels")

	b.do(chromedp.Click(chromedp.CSS("#duplicates")))
	b.set("group", "file")
	b.shows("#list", hostile+"200 B")
	b.do(chromedp.Click(chromedp.CSS("#duplicates")))
	b.set("group", "template")
	b.set("search", "onerror")
	b.do(chromedp.MouseEvent("mouseMoved", 60, 300))
	b.shows("#tip", hostile)
	b.do(chromedp.MouseClickXY(60, 300))
	b.shows("#path", hostile)
	b.shows("#title", hostile)
	b.set("search", "no such name")
	b.shows("#list", "Nothing matches")
	b.expect(`document.title`, hostile)
	b.expect(`JSON.stringify([document.images.length, performance.getEntriesByType("resource"), failures])`, "[0,[],[]]")
}

func TestPageKeepsItsPlace(t *testing.T) {
	b := openPage(t, accountOf(1000))
	b.set("search", "lib::")
	b.do(chromedp.MouseClickXY(60, 300), chromedp.MouseClickXY(60, 300, chromedp.ClickCount(2)))
	b.expect(`document.getElementById("path").textContent + "."`, "Alllib::scan.")

	// Zooming out, by the keyboard or by Back, returns to the row that was opened.
	b.do(chromedp.Click(chromedp.CSS("#list .remark")), chromedp.Click(chromedp.CSS("#list li:nth-child(333) button")))
	opened := b.text(`document.querySelector("#path :last-child").textContent`)
	const focusInSight = `{ const row = document.activeElement, { x, y, height } = row.getBoundingClientRect();
		row.contains(document.elementFromPoint(x + 20, y + height / 2)) ? row.textContent : "out of sight" }`
	b.travel(-1)
	b.expect(focusInSight, opened)
	b.travel(1)
	b.shows("#path", opened)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expect(focusInSight, opened)

	// The address holds the whole view.
	b.set("group", "target")
	b.set("measure", "unpacked")
	b.set("search", "scan<42")
	b.do(chromedp.Click(chromedp.CSS("#list button")), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Enter))
	b.shows("#name", "void lib::scan<42")
	const screen = `document.body.innerText + [...document.querySelectorAll("input, select")].map(e => e.value)`
	before := b.text(screen)
	b.open(b.text("location.href"))
	b.expect(screen, before)
	b.open(b.text("location.href.replace(/#.*/, '#by=constructor&in=none.-1')"))
	b.shows("#total", "1,000 kernels")
}

func TestPageOpensTheSmallerOnes(t *testing.T) {
	kernels := []format.Symbol{kernel("large", 1_000_000, 1)}
	for i := range 5000 {
		kernels = append(kernels, kernel(fmt.Sprint("small", i), 20, 1))
	}
	a := &Account{}
	add(a, "libfoo.so", image("sm_80", kernels...))
	b := openPage(t, a)
	b.do(chromedp.MouseClickXY(810, 500))
	b.shows("#path", "Allsmaller")
	b.shows("#total", "100 kB unpacked · 5,000 kernels")
}

// nested mangles k<T>(), where T is P<int, int> wrapped in further pairs. Each pair doubles the length of the demangled name.
func nested(name string, pairs int) string {
	text := "S0_IiiE"
	for i := range pairs {
		text = "S0_I" + text + "S" + strings.ToUpper(strconv.FormatInt(int64(i+1), 36)) + "_E"
	}
	return fmt.Sprintf("_Z%d%sI1P%sEvv", len(name), name, strings.TrimPrefix(text, "S0_"))
}

func TestPageShowsNames(t *testing.T) {
	const tile = "_Z4gemmIN7cutlass31AVeryLongNameThatAllOfThemShareILi%dELi8E%sEE%sEvv"
	long, endless := nested("long", 11), nested("endless", 20)
	kernels := []format.Symbol{
		kernel(fmt.Sprintf(tile, 64, "f", "N1a2OpE"), 400, 1), kernel(fmt.Sprintf(tile, 128, "f", "N1a2OpE"), 300, 1),
		kernel(fmt.Sprintf(tile, 128, "d", "N1a2OpE"), 200, 1), kernel(fmt.Sprintf(tile, 128, "d", "N1b2OpE"), 100, 1),
		kernel("_ZN3cub21CUB_200802_SM_500_9004sortIiEEvv", 50, 1), kernel(long, 20, 1), kernel(endless, 10, 1),
	}
	deep := "_Z4deepI" + strings.Repeat("50"+strings.Repeat("W", 50)+"I", 2) + "1CILi%dEEEEEvv"
	a := &Account{}
	add(a, "libfoo.so", image("sm_80", kernel(fmt.Sprintf(deep, 64), 2, 1), kernel(fmt.Sprintf(deep, 32), 1, 1)),
		image("sm_50", kernels[4]), image("sm_90", kernels...), image("sm_90a", kernels[6]))
	b := openPage(t, a)
	for search, want := range map[string]string{"sm_50": "· 50 B stored", "SM_90": "· 1.1 kB stored · 1.1 kB unpacked · 7 kernels", "sm_9 endless": "· 20 B stored", "sm_500": "· 0 B stored",
		"void cub::CUB_200802_SM_500_900::sort<int>()": "· 100 B stored", long: "· 20 B stored"} {
		b.set("search", search)
		b.shows("#total", want)
	}

	b.set("search", "gemm")
	b.do(chromedp.Click(chromedp.CSS("#list button")))
	b.expect(labels, "|gemm<AVeryLongNameThatAllOfThemShare<64, …, float>, …>()|gemm<AVeryLongNameThatAllOfThemShare<128, …, float>, …>()|gemm<…, a::Op>()|gemm<…, b::Op>()|")
	for label := range strings.SplitSeq(strings.Trim(b.text(labels), "|"), "|") {
		b.set("search", label)
		b.expect(labels, "|"+label+"|")
	}

	// Where what differs lies deep within, the words before it go.
	b.do(chromedp.Click(chromedp.CSS("#path button")))
	b.set("search", "deep")
	b.do(chromedp.Click(chromedp.CSS("#list button")))
	b.expect(labels, "|deep … C<64> > > >()|deep … C<32> > > >()|")

	// The keyboard alone opens a kernel, and copies both its names.
	for name, isCut := range map[string]bool{long: false, endless: true} {
		b.do(chromedp.Click(chromedp.CSS("#path button")))
		b.set("search", name)
		b.text(`addEventListener("copy", e => window.clipboard = e.clipboardData.getData("text/plain")), document.querySelector("#list button").focus(), ""`)
		b.do(chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Enter))
		b.shows("#copied", "Copied")
		b.expect(`String(!document.getElementById("cut").hidden)`, strconv.FormatBool(isCut))
		if copied := b.text("clipboard"); len(copied) <= 1<<14 || strings.HasSuffix(copied, "…") != isCut || !isCut && copied != demangle.Filter(name) {
			t.Errorf("copied %d bytes: %.100s", len(copied), copied)
		}
		b.do(chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))
		b.expect("clipboard", name)
	}
}

// BenchmarkPage times a change of the view, which divides, lists and draws all the kernels anew.
func BenchmarkPage(b *testing.B) {
	page := openPage(b, accountOf(50_000))
	for i := 0; b.Loop(); i++ {
		page.set("measure", [...]string{"unpacked", "stored"}[i%2])
	}
}
