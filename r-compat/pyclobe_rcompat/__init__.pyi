from .conformance.original import RClobe as RClobe
from .convert.converter import converter as converter
from .convert.inbound import (
    from_r as from_r,
    indices_from_r as indices_from_r,
    read_rdata as read_rdata,
    read_rds as read_rds,
)
from .convert.outbound import indices_to_r as indices_to_r, to_r as to_r
from .convert.rds import write_rds as write_rds
