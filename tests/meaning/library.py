"""Pages on subjects far enough apart for a small model to tell."""

from tests.corpora import page

CAR = "Change the engine oil of your car twice a year, and have a mechanic service the brakes."
BREAD = "Knead the dough with yeast and flour, let it rise, and bake the loaf in a hot oven."
HOUSE = (
    "Notes for those who live in this building, on whatever may come up during their stay.\n" * 5
    + "\x0erent\n\x06Rent\n\x03"
    + "The rent is due on the first day of each month, and is paid by bank transfer.\n" * 5
    + "\x0efire\n\x06Fire\n\x03"
    + "If a fire breaks out, put out the blaze with water or foam and call the fire brigade.\n" * 5
)
MENU = "\x02A menu that is long enough to pass for a line of prose.\n\x01A hidden sentence.\n\x03"

PAGES = [
    page("car", CAR, "Servicing a car"),
    page("bread", MENU + BREAD, "Baking bread"),
    page("http://other.test/tyres", "Have a garage service your car and its tyres.", "Car tyres"),
    page("banned", "Keep your car serviced at a garage, for little money.", "Car care"),
    page("cat", "A young cat purrs, and plays with wool.", "Young cats", nosnippet=True),
    page("stars", "Planets and galaxies, with a guide to telescopes. Engine::start", "Astronomy"),
    page("house", HOUSE, "Notes for tenants"),
    page("empty"),
    *(
        page(f"weather/{day}", f"Expect showers and {day} mm of rain.", f"Weather on day {day}")
        for day in range(25)
    ),
]
