cimport cython

from lodestar.kernels.core.memory cimport Buffer
from lodestar.kernels.core.primitives cimport Span, u32
from lodestar.kernels.core.text cimport Source, Text
from lodestar.kernels.core.work cimport Scratch, Work
from lodestar.kernels.models.model cimport Model
from lodestar.kernels.models.phases cimport Phases
from lodestar.kernels.postprocess.columns cimport Columns
from lodestar.kernels.pretokenize.added cimport AddedTokens
from lodestar.kernels.runtime.pool cimport Pool

ctypedef struct Output:
    Columns* tokens
    u32 next_word
    Text input


cdef class Workspace(Scratch):
    cdef Phases block
    # Where the thread's tokens wait to be finished.
    cdef Columns staged, spare
    # Whether the pipeline stops before the model, and hands what it has found to these two.
    cdef bint takes_words

    cdef int take_pieces(self, const Text* text, const Buffer* pieces) except -1 nogil
    cdef int take_added(self, const Text* text, Span place) except -1 nogil


@cython.final
cdef class Pipeline:
    cdef AddedTokens raw_tokens, normalized_tokens
    cdef tuple normalizers, splitters
    cdef Model model
    cdef bint always_tracked, needs_anchor, cuts_pieces
    cdef Pool workspaces

    cdef Workspace borrow(self)
    cdef int give_back(self, Workspace space) except -1
    cdef int run(self, Source source, Output* out, Workspace space) except -1 nogil
    cdef int complete_ids(self, Output* out, Workspace space) except -1 nogil
    cdef int run_part(self, Text text, Output* out, Workspace space) except -1 nogil
    cdef int run_pieces(self, Text text, Buffer* pieces, Output* out, Workspace space) except -1 nogil
    cdef int run_model(self, const Text* text, const Buffer* pieces, bint are_words, Output* out,
                       Workspace space) except -1 nogil
    cdef int add_details(self, const Text* text, const Span* pieces, bint are_words, Output* out,
                         Workspace space) except -1 nogil
    cdef int add_added(self, const Text* text, u32 id, Span place, Output* out,
                       Workspace space) except -1 nogil
