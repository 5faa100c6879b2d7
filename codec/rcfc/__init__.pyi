from .core.cdvs import read_cdvs as read_cdvs
from .core.encoder import encode as encode
from .core.encoder import trace as trace
from .core.features import Features as Features
from .core.matcher import Score as Score
from .core.matcher import score as score
from .core.model import Model as Model
from .core.query import decode_query as decode_query
from .core.query import encode_query as encode_query
from .core.residual import apply_residual as apply_residual
from .core.residual import encode_residual as encode_residual
from .core.signature import Signature as Signature
from .core.signature import decode as decode
from .errors import Error as Error
from .errors import InputError as InputError
from .errors import StreamError as StreamError
from .models import load_model as load_model
from .photos import extract as extract
from .search import Index as Index

__version__: str
