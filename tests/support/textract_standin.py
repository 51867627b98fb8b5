"""Textract's asynchronous analysis as botocore's model has it, and the bucket that it reads."""

import re

from tests.support.vendor_standin import CONFIDENCE, KEY, TABLE_BOX, VendorStandIn, table_cells

MOST_RESULTS = 1_000
MOST_BYTES = 500 * 2**20
FEATURES = {"TABLES", "FORMS", "QUERIES", "SIGNATURES", "LAYOUT"}


class TextractStandIn(VendorStandIn):
    name = "textract"
    gives_confidence = True
    loses_replies = 0
    """How many jobs start without their caller hearing of it."""

    def __init__(self):
        super().__init__()
        self.objects, self.tokens, self.pages_served = {}, {}, 0

    def environment(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": KEY,
        }

    def options(self):
        return {"staging": "s3://staging/textract"}

    def answer(self, request):
        if not (target := request.headers.get("X-Amz-Target")):
            return self._bucket(request)
        if not re.search(f"={self.key}/.*/textract/aws4_request", request.headers["Authorization"]):
            return _error("UnrecognizedClientException")
        starts = target == "Textract.StartDocumentAnalysis"
        if self.busy():
            return (
                _error("LimitExceededException") if starts else _error("ThrottlingException", 500)
            )
        return (self._start if starts else self._get)(request.json())

    def _bucket(self, request):
        if request.method == "PUT":
            self.objects[request.path] = request.body
            return 200, b""
        self.objects.pop(request.path, None)
        return 204, b""

    def _start(self, body):
        token, place = body.get("ClientRequestToken", ""), body["DocumentLocation"]["S3Object"]
        if not re.fullmatch(r"[\w-]{1,64}", token) or not set(body["FeatureTypes"]) <= FEATURES:
            return _error("InvalidParameterException")
        if (data := self.objects.get(f"/{place['Bucket']}/{place['Name']}")) is None:
            return _error("InvalidS3ObjectException")
        if len(data) > MOST_BYTES:
            return _error("DocumentTooLargeException")
        if token not in self.tokens:
            self.tokens[token] = self.start(data), body
        name, first = self.tokens[token]
        if first != body:
            return _error("IdempotentParameterMismatchException")
        if self.loses_replies:
            self.loses_replies -= 1
            return _error("InternalServerError", 500)
        return 200, {"JobId": name}

    def _get(self, body):
        if not (job := self.jobs.get(body["JobId"])):
            return _error("InvalidJobIdException")
        if self.running(job):
            return 200, {"JobStatus": "IN_PROGRESS"}
        if job.outcome == "failed":
            return 200, {"JobStatus": "FAILED", "StatusMessage": job.sheets[0].lines[0][0]}
        reply = {"JobStatus": "SUCCEEDED", "DocumentMetadata": {"Pages": len(job.sheets)}}
        blocks = [block for sheet in job.sheets for block in _page(sheet)]
        if job.outcome == "partial":
            last = len(job.sheets)
            warning = {"ErrorCode": "INTERNAL_ERROR", "Pages": [last]}
            reply |= {"JobStatus": "PARTIAL_SUCCESS", "Warnings": [warning]}
            blocks = [b for b in blocks if b["Page"] != last or b["BlockType"] == "PAGE"]
        start = int(body.get("NextToken", 0))
        end = start + min(self.page_size, MOST_RESULTS)
        self.pages_served += 1
        more = {"NextToken": str(end)} if end < len(blocks) else {}
        return 200, reply | {"Blocks": blocks[start:end]} | more


def _error(code, status=400):
    return status, {"__type": code, "Message": code}


class Blocks(list):
    def __init__(self, sheet):
        self.sheet = sheet

    def add(self, kind, box, children=(), **more):
        number, width, height, _ = self.sheet
        x0, y0, x1, y1 = box
        sides = x0 / width, y0 / height, (x1 - x0) / width, (y1 - y0) / height
        bounds = dict(zip(("Left", "Top", "Width", "Height"), sides, strict=True))
        block = {"BlockType": kind, "Id": f"{number}-{len(self)}", "Page": number}
        block |= {"Confidence": 100 * CONFIDENCE, "Geometry": {"BoundingBox": bounds}, **more}
        if children:
            block["Relationships"] = [{"Type": "CHILD", "Ids": [c["Id"] for c in children]}]
        self.append(block)
        return block

    def words(self, text, box):
        return [self.add("WORD", box, Text=word) for word in text.split()]

    def line(self, text, box):
        return self.add("LINE", box, self.words(text, box), Text=text)


def _page(sheet):
    blocks, cells, in_table = Blocks(sheet), [], []
    blocks.add("PAGE", (0, 0, sheet.width, sheet.height))
    lines = [(blocks.line(text, box), box) for text, box in sheet.lines]
    for row, column, text, box in table_cells():
        words = blocks.words(text, box)
        in_table += [blocks.add("LINE", box, words, Text=text)] if words else []
        place = {"RowIndex": row + 1, "ColumnIndex": column + 1, "RowSpan": 1, "ColumnSpan": 1}
        kinds = {} if row else {"EntityTypes": ["COLUMN_HEADER"]}
        cells.append(blocks.add("CELL", box, words, **place, **kinds))
    place = {"RowIndex": 1, "ColumnIndex": 1, "RowSpan": 1, "ColumnSpan": 2}
    merged = blocks.add("MERGED_CELL", (*TABLE_BOX[:3], TABLE_BOX[1] + 30), cells[:2], **place)
    table = blocks.add("TABLE", TABLE_BOX, cells)
    table["Relationships"].append({"Type": "MERGED_CELL", "Ids": [merged["Id"]]})
    for at, (line, box) in enumerate(lines):
        blocks.add("LAYOUT_TEXT" if at else "LAYOUT_SECTION_HEADER", box, [line])
    blocks.add("LAYOUT_TABLE", TABLE_BOX, in_table)
    return blocks
