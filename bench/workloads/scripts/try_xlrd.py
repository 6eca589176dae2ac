import xlrd


def run(data):
    return xlrd.open_workbook(file_contents=data).nsheets
