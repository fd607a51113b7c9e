from .window import RankJob

def run(
    rank_job: RankJob, cross: bool, width: int, height: int, bucket_bits: int, threads: int
) -> None: ...
