import pytest

from triggerstudy.config import units


# 1 b is 1e-24 cm², so 2e34 cm⁻² s⁻¹ is 0.02 pb⁻¹ s⁻¹.
@pytest.mark.parametrize(
    "text",
    [
        "2 x 10^34 s^-1 cm^-2",
        "2X10^34 cm^-2*s^-1",
        "2*10**34 cm**-2 s**-1",
        "2·10³⁴ s⁻¹·cm⁻²",
        "2\u2009×\u200910³⁴\u202fcm⁻²\u00a0s⁻¹",
        "2 10^34 cm−2 s−1",
        "2×1034 cm–2s–1",
        "2.0 x 10^(34) cm^(-2) s^(-1)",
        r"$2 \times 10^{34}\,\mathrm{cm}^{-2}\,\mathrm{s}^{-1}$",
        "2e34/s/cm2",
        "2e34 1/(cm^2 s)",
        "2e34 (cm2 s)^-1",
        "2e34 cm-2/s",
        "2e34 cm-2.s-1",
        "2e34 per cm2 per second",
        "2e34 Hz/cm²",
        "2e38 m^-2 sec^-1",
        "20 nb^-1 s^-1",
        "20 Hz nb-1",
        "20 kHz/µb",
        "20 000 hz/ub",
    ],
)
def test_instantaneous_luminosities(text):
    assert units.luminosity(text) == units.Luminosity(pytest.approx(0.02), instantaneous=True)


@pytest.mark.parametrize(
    "text",
    [
        "140 inverse femtobarns",
        "140 Inverse Femtobarn",
        "140 inv fb",
        "140 inv. fb",
        "140 invfb",
        "140ifb",
        "140 1/fb",
        "140 per fb",
        "140 FB^-1",
        "140\u2009000 pb⁻¹",
        "140_000 /pb",
        "0.14 /ab",
        "1.4e41 cm^-2",
    ],
)
def test_integrated_luminosities(text):
    assert units.luminosity(text) == units.Luminosity(pytest.approx(140_000), instantaneous=False)


@pytest.mark.parametrize(
    "text", ["1 mb", "1 millibarn", "1mbarn", "1000 µb", "1000 microbarns", "0.001 barn", "10^9 PB", "10⁻²⁷ cm²"]
)
def test_cross_sections(text):
    assert units.cross_section(text) == pytest.approx(1e9)


@pytest.mark.parametrize(
    "text", ["100 khz", "100 KHZ", "100 Khz", "0.1 Mhz", "0.1 MHZ", "100 kilohertz", "1e5 /s", "10^5 events/s"]
)
def test_rates(text):
    assert units.rate(text) == pytest.approx(1e5)


@pytest.mark.parametrize(
    ("read", "text", "words"),
    [
        (units.rate, "31 mhz", "MHz or mHz"),
        (units.rate, "2 x 1000 Hz", "cannot read"),
        (units.rate, "2 x 10e3 Hz", "cannot read"),
        (units.rate, "1 2 Hz", "cannot read"),
        (units.rate, "31", "needs its unit"),
        (units.rate, "0 Hz", "positive"),
        (units.rate, "1e308 GHz", "positive"),
        (units.rate, "1 pb", "not a rate"),
        (units.cross_section, "80 Mb", "cannot read"),
        (units.cross_section, "1,234 pb", "comma"),
        (units.cross_section, "3 /fb", "not a cross-section"),
        (units.luminosity, "59,8 /fb", "comma"),
        (units.luminosity, "59.8 fb", "not a luminosity"),
        (units.luminosity, "2e34 cm^-1 s^-1", "not a luminosity"),
        (units.luminosity, "20 Hz/nb/s", "not a luminosity"),
    ],
)
def test_what_is_ambiguous_or_of_another_kind_is_refused(read, text, words):
    with pytest.raises(ValueError, match=words):
        read(text)
