"""What each peer's environment holds."""

_MODEL = ["fastembed==0.10.1", "onnxruntime==1.32.0"]

REQUIREMENTS = {
    "cocoindex": [
        *_MODEL,
        "asyncpg==0.32.0",
        "cocoindex[postgres,litellm]==1.0.26",
        "litellm==1.115.1",
        "openai==3.77.0",
        "pgvector==0.5.1",
        "pymupdf==2.2",
    ],
    "langchain": [
        *_MODEL,
        "langchain-community==0.4.2",
        "langchain-core==1.9.8",
        "langchain-openai==1.8.11",
        "langchain-postgres==0.0.19",
        "langchain-text-splitters==1.2.0",
        "openai==3.77.0",
        "pymupdf==2.2",
    ],
    "haystack": [
        *_MODEL,
        "fastembed-haystack==3.0.0",
        "haystack-ai==3.4.1",
        "openai==3.77.0",
        "pgvector-haystack==8.1.2",
        "pypdf==7.4.2",
    ],
    "llamaindex": [
        *_MODEL,
        "llama-index-core==0.14.26",
        "llama-index-embeddings-fastembed==0.7.0",
        "llama-index-embeddings-openai==0.8.0",
        "llama-index-readers-file==0.8.0",
        "llama-index-vector-stores-postgres==0.9.0",
        "openai==3.77.0",
        "pypdf==6.21.4",
    ],
}
