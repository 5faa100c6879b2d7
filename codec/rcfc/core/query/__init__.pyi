from .container import Choices as Choices
from .container import Query as Query
from .container import decode_query as decode_query
from .container import write_query as write_query
from .local import Grid as Grid
from .rate import encode_query as encode_query
