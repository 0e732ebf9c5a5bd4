dataset_info:
  features:
  - name: "id"
    dtype: string
  - name: "title"
    dtype: string
  - name: "text"
    dtype: string
  - name: "url"
    dtype: string
  - name: "domain"
    dtype: string
  - name: "tld"
    dtype: string
  - name: "genre"
    dtype: string
  - name: "genre_confidence"
    dtype: float64
  - name: "topic"
    dtype: string
  - name: "topic_confidence"
    dtype: float64
  - name: "generated"
    dtype: float64
  - name: "lang"
    dtype: string
  - name: "date"
    dtype: string
  - name: "source_id"
    dtype: string
  - name: "crawl_date"
    dtype: string
  - name: "year"
    dtype: string
  - name: "script"
    dtype: string
  - name: "variety"
    dtype: string
  - name: "batch"
    dtype: string
  - name: "section"
    dtype: string
