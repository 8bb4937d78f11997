"""The sizes past which input is refused. Each lies far above real use; docs/inputs.md lists them."""

STUDY_BYTES = 500_000
STUDY_VALUES = 200_000  # after aliases are expanded
STUDY_NESTING = 20
EXPRESSION_NESTING = 100  # counted through defines
LOOPS = 12  # one inside another
BINS = 10_000  # over a turn-on's regions and thresholds
PEAK_BINS = 1_000  # the same, where each has histograms of a mass
PARAMETER_VALUES = 10_000
GRID_EVALUATIONS = 5_000  # in one path, of parameters that are not plain thresholds
COMBINATIONS_PER_EVENT = 4_000_000
WEIGHT = 1e140  # and its inverse, so that sums of squares neither overflow nor vanish
MENUS = 50
MENU_PATHS = 2_000  # or cuts
PRESCALE_COLUMNS = 100
SEED_DRAWS = 10_000_000  # at a time, over all the outcomes of the prescaled seeds that paths share
LUMI_MASK_BYTES = 2_000_000
LIST_FILE_BYTES = 50_000_000


CATEGORIES = 1_000  # with each bin and each value as one
VARIATIONS = 200


CANDIDATES_PER_EVENT = 20_000


TABLE_BYTES = 200_000_000  # of a CSV file
FUNCTION_BYTES = 1_000_000_000  # of a model, or of a correction once it is unpacked


MENU_XML_BYTES = 40_000_000
MENU_XML_ELEMENTS = 500_000  # apart from the bins of its scales
MENU_XML_NESTING = 20  # of its elements, and of the brackets in a seed
MENU_XML_NUMBER = 1e12
SEED_CHARACTERS = 20_000


SCAN_POINTS = 10_000  # of a grid scan
SCAN_REPEATS = 1_000  # of those, the ones at which a sample must be counted afresh
LABEL_CHARACTERS = 200  # of a label in a plot
