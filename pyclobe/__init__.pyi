from . import demo as demo, errors as errors, models as models, pitman_yor as pitman_yor
from .analysis.ceilings import Ceilings as Ceilings
from .analysis.comparison import Comparison as Comparison, compare as compare
from .analysis.groups import GroupComparison as GroupComparison, compare_groups as compare_groups
from .analysis.recovery import Recovery as Recovery, recovery as recovery
from .analysis.replication import Replication as Replication, replication as replication
from .analysis.split_half import SplitHalf as SplitHalf, split_half as split_half
from .analysis.sweep import Sweep as Sweep, sweep as sweep
from .data.people import People as People
from .data.schedule import Schedule as Schedule
from .errors import (
    DoubtfulColumnError as DoubtfulColumnError,
    FileError as FileError,
    InputError as InputError,
    MissingValuesError as MissingValuesError,
    ModelError as ModelError,
)
from .forecasting.forecast import Forecast as Forecast, forecast as forecast
from .inputs.participant_values import means as means, proportions as proportions
from .inputs.schedule_loading import read_schedule as read_schedule
from .io.batch import FallbackNames as FallbackNames
from .io.pattern_files import write_patterns as write_patterns
from .io.pattern_sources import read_patterns as read_patterns
from .io.tables import read_table as read_table
from .ordinal.discretization import (
    PatternsResult as PatternsResult,
    imac as imac,
    patterns as patterns,
)
from .ordinal.distances import pattern_distance as pattern_distance
from .ordinal.gdistance import GDistanceResult as GDistanceResult, gdistance as gdistance
from .ordinal.participant_patterns import ParticipantPatterns as ParticipantPatterns
from .ordinal.pattern_set import PatternSet as PatternSet
from .ordinal.rule import TOLERANCE as TOLERANCE, Rule as Rule
from .plots.hasse import plot_pattern as plot_pattern
from .search.explore import explore as explore
from .search.result import (
    Exploration as Exploration,
    ParticipantExploration as ParticipantExploration,
)
from .universal.counting import fubini as fubini, semiorders as semiorders, stirling2 as stirling2
from .universal.enumeration import (
    BrutesResult as BrutesResult,
    OrderingsResult as OrderingsResult,
    brutes as brutes,
    orderings as orderings,
)
from .universal.universe import Universe as Universe

__version__: str
