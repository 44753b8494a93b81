"""Drives the page in headless Chromium."""

import shutil
import unittest

from browser import open_chromium
from commands import PROJECT, InFolder, line_with
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

EXAMPLE = PROJECT / "examples/transpose.cpp"
FILL = line_with(EXAMPLE, "tile[y * *pitch + x] =")
DRAIN = line_with(EXAMPLE, "= tile[x * *pitch + y]")

# The least contrast between a token and what is behind it, as WCAG defines that.
CONTRAST = """
const luminance = (colour) => {
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const [r, g, b] = colour.match(/[\\d.]+/g).map((c) => linear(c / 255));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = (element) => {
  const colour = getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
};
const ratios = [...document.querySelectorAll(".row, .row span, button, button span, dt, p")].map(
  (e) => luminance(getComputedStyle(e).color) / luminance(behind(e)));
return [luminance(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
"""


@unittest.skipUnless(shutil.which("chromedriver"), "it needs chromium and chromium-driver")
class Page(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.browser = open_chromium("window-size=1800,1000")
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, kernel, *options):
        self.explain(kernel, "-o", "page.html", *options)
        self.browser.get((self.folder / "page.html").as_uri())

    def open_transpose(self):
        # Only the rows in view are drawn, so the code must not depend on this machine's processor.
        targets = ("--target", "cpu,cuda,spirv", "--arch", "x86-64-v3")
        self.open(self.dump("TRANSPOSE")["tiled"], *targets, "--source-dir", PROJECT)

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)", selector
        )

    def lit(self, pane):
        return "\n".join(self.texts(f"#{pane} .lit"))

    def point_at(self, selector):
        row = self.find(selector)
        ActionChains(self.browser, duration=0).move_to_element(row).perform()

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def test_pointing_at_a_line_lights_what_it_became(self):
        # Only the rows in view are drawn, so the window must be tall enough for all that the line became.
        self.addCleanup(self.browser.set_window_size, **self.browser.get_window_size())
        self.browser.set_window_size(1800, 12000)
        self.open_transpose()
        self.assertIn("void tiled(", self.find("#cpp").text)
        self.assertNotIn("void naive(", self.find("#cpp").text)
        self.assertEqual(self.texts(".lit"), [])
        self.point_at(f'#cpp .row[data-label="{DRAIN}"]')
        self.assertIn("load float", self.lit("source"))

        self.browser.find_element(By.XPATH, '//button[.="cuda"]').click()
        self.point_at(f'#cpp .row[data-label="{DRAIN}"]')
        # The finished code has the body twice: with bounds checks, and without them for cubes away from the edges.
        self.assertEqual(self.lit("after").count("store @0"), 8)
        self.assertEqual(self.lit("source").count("= shared3["), 8)
        self.assertEqual(self.lit("assembly").count("st.global"), 8)
        self.assertNotIn("ld.global", self.lit("assembly"))
        self.assertIn("bank conflict", self.lit("remarks"))

        self.point_at(f'#cpp .row[data-label="{FILL}"]')
        self.assertIn("ld.global", self.lit("assembly"))
        self.assertNotIn("st.global", self.lit("assembly"))
        self.assertNotIn("bank conflict", self.lit("remarks"))

        self.point_at(f'#source .row[data-place="{DRAIN}"]')
        self.assertIn("= tile[x * *pitch + y]", self.lit("cpp"))
        self.point_at("h1")
        self.assertEqual(self.texts(".lit"), [])

    def test_a_pass_shows_what_it_changed(self):
        self.open_transpose()
        Select(self.find("#pass")).select_by_visible_text("insert_bounds_checks")
        self.assertNotIn(" if %", self.find("#before .code").get_attribute("textContent"))
        added = self.texts('#after .row[data-label="+"]')
        self.assertTrue(any("= lt " in line for line in added))
        self.assertFalse(any("= mul " in line for line in added))

    def test_the_keyboard_reaches_everything(self):
        self.open_transpose()
        self.point_at("h1")
        self.press(Keys.TAB, Keys.ARROW_RIGHT)
        self.assertEqual(self.find("#source-title").text, "CUDA C++")
        self.press(Keys.TAB, Keys.END, Keys.ARROW_UP, Keys.ARROW_UP)
        self.assertIn("= tile[x * *pitch + y]", self.lit("cpp"))
        self.assertIn("st.global", self.lit("assembly"))
        self.press("3")
        self.assertIn("OpStore", self.lit("source"))
        self.assertFalse(self.find("#assembly").is_displayed())
        last_pass = self.find("#pass").get_attribute("selectedIndex")
        self.press("[")
        self.assertLess(int(self.find("#pass").get_attribute("selectedIndex")), int(last_pass))
        self.press("f")
        self.assertFalse(self.find("#source").is_displayed())
        self.press("f", "r")
        self.assertIn("= tile[x * *pitch + y]", self.lit("cpp"))
        self.press(Keys.ESCAPE)
        self.assertEqual(self.texts(".lit"), [])

    def test_it_is_readable_in_light_and_dark(self):
        self.open_transpose()
        self.press("2", "rr")
        for scheme in "light", "dark":
            feature = {"name": "prefers-color-scheme", "value": scheme}
            self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})
            brightness, contrast = self.browser.execute_script(CONTRAST)
            self.assertEqual(brightness > 0.5, scheme == "light")
            self.assertGreaterEqual(contrast, 4.5)

    def test_text_stays_text_and_a_missing_file_leaves_the_rest(self):
        markup = "</script><!--<img id=made src=x>"
        self.write("<b id=made>.cpp", f"void k() {{ f('{markup}'); }}\n")
        self.write(
            "k.kir",
            f'kir 1\nkernel "{markup}\\xff"\ncube_dim 1 1 1\nfile 0 "<b id=made>.cpp"\nfile 1 "{markup}"\n'
            "@out = buffer u32\n"
            f'body {{\n%i: u32 = cube_pos at 0:1\nprint "{markup}" at 0:1\nstore @out[%i], %i at 1:7\nreturn\n}}\n',
        )
        self.open("k.kir", "--target", "spirv")
        self.assertEqual(self.texts("#made"), [])
        self.assertEqual(self.find("h1").text, markup + "\ufffd")
        self.assertIn(f"f('{markup}')", self.find("#cpp .code").text)
        self.assertIn(f"{markup} was not found", self.find("#problems").text)
        self.point_at('#cpp .row[data-label="7"]')
        self.assertIn("OpStore", self.lit("source"))

    def test_it_opens_on_the_costliest_line_of_the_user_s_file(self):
        self.write("k.cpp", "void k() {\n" + "  step();\n" * 400 + "}\n")
        self.write(
            "k.kir",
            'kir 1\nkernel "k"\ncube_dim 64 1 1\nfile 0 "include/kiln/library/cube.hpp"\nfile 1 "k.cpp"\n'
            "@data = buffer f32\nbody {\n%i: u32 = absolute_pos at 0:9\n%x: f32 = load @data[%i] at 1:2\n"
            "%j: u32 = mul %i, %i at 1:3\n%y: f32 = erf %x at 1:4\nstore @data[%j], %y at 1:300\nreturn\n}\n",
        )
        self.open("k.kir", "--target", "spirv")
        self.assertTrue(self.find("#cpp .code").get_attribute("textContent").startswith("k.cpp"))
        self.assertRegex(self.texts("#remarks button")[0], r"^\d\d% k\.cpp:300 uncoalesced ")
        self.assertEqual(self.texts("#ranked-by"), ["ranked by estimated cost"])
        row, pane = self.find('#cpp .row[data-label="300"]'), self.find("#cpp .code").rect
        self.assertRegex(row.get_attribute("data-remarks"), r"^\d\d% uncoalesced$")
        self.assertTrue(pane["y"] < row.rect["y"] < pane["y"] + pane["height"])

    def test_a_long_listing_makes_only_the_rows_in_view(self):
        steps = "".join(f"%x{n + 1}: f32 = {('add', 'div')[n % 2]} %x{n}, %x0\n" for n in range(10_000))
        self.write(
            "k.kir",
            'kir 1\nkernel "long"\ncube_dim 64 1 1\n@data = buffer f32\nbody {\n%i: u32 = absolute_pos\n'
            f"%x0: f32 = load @data[%i]\n{steps}store @data[%i], %x10000\nreturn\n}}\n",
        )
        self.open("k.kir", "--target", "spirv")
        self.assertLess(len(self.texts(".row")), 1000)
        self.find("#cpp .code").send_keys(Keys.END, Keys.ARROW_UP, Keys.ARROW_UP)
        self.assertIn("OpStore", self.lit("source"))


unittest.main()
